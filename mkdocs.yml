site_name: rowcast
site_dir: build/manual
strict: true
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [tables, pymdownx.superfences, pymdownx.highlight]
hooks: [scripts/manual_sources.py]
not_in_nav: /sources/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_", "^__init__$"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Tutorial: tutorial.md
  - Guides:
      - recommenders.md
      - language-models.md
      - ranking.md
      - dataframes.md
      - large-data.md
      - engines.md
      - serving.md
      - Migrating from TensorFlow: migration.md
      - performance.md
  - Reference:
      - Python API: [api.md, api-schemas.md, api-reading.md, api-frameworks.md]
      - schemas.md
      - reading.md
      - json.md
      - libsvm.md
      - training.md
      - Choosing rows: choosing.md
      - tokens.md
      - storage.md
      - exports.md
      - cli.md
      - cpp.md
      - formats.md
  - Contributing: [architecture.md, development.md]
