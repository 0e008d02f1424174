// ColumnChoice's warnings about columns whose inferred type is probably not the one meant.
#include "base/text.h"
#include "infer/column_choice.h"

namespace rowcast {

// Warns of thin evidence for a decimal comma that came after the rows that detection saw.
void ColumnChoice::doubt_late_comma(Notices& notices) const {
  DecimalVotes votes;
  const CellExample* first = nullptr;
  for (const SurveyedColumn& column : survey_.columns) {
    if (column.evidence.is_text()) continue;
    votes.merge(column.notes.votes());
    if (first == nullptr && votes.commas != 0) first = &column.notes.first_comma();
  }
  if (first != nullptr && votes.is_thin(syntax_of(survey_.dialect)))
    notices.post(0, first->path, thin_comma_notice(first->line, first->text));
}

void ColumnChoice::doubt_types(Notices& notices) const {
  if (survey_.decimal_comma) doubt_late_comma(notices);
  for (const uint32_t column : columns_) {
    const auto post = [&](Doubt kind, std::string_view type, const CellExample& cell,
                          std::string_view fix) {
      notices.post(
          0, cell.path,
          {kind, cell.line,
           concat("column ", shown(names_[column]), " is read as ", type, shown(cell.text), fix)});
    };
    if (given_types_[column]) continue;
    if (survey_.columns[column].is_one_or_many) {
      notices.post(0, survey_.path,
                   {Doubt::one_or_many, 0,
                    concat("key ", shown(names_[column]),
                           " has both single values and arrays, so each value is read as a list of "
                           "one; set its type in types= to settle it")});
    }
    if (survey_.columns[column].is_json) continue;
    const ColumnNotes& notes = survey_.columns[column].notes;
    // A semicolon delimiter is itself evidence of decimal commas.
    if (notes.with_comma() != nullptr && !inference_.dialect.decimal &&
        delimiter_of(survey_.dialect) == ";") {
      post(Doubt::decimal_comma, "text, since other columns have decimal points and it has ",
           *notes.with_comma(), R"(; set decimal="," if it holds numbers, or decimal="." if not)");
    } else if (const CellExample* word = notes.odd_word()) {
      post(Doubt::odd_cells, "text, because of ", *word,
           notes.has_only_grouped_words()
               ? ", which may group thousands; remove the separators, or set decimal= if that is "
                 "the decimal mark, or types= if the column is text"
               : "; if it holds numbers, list such cells in na=, or pass over extra headers with "
                 "skip_rows=; if not, set types=");
    } else if (const CellExample* amount = notes.with_unit()) {
      post(Doubt::unit, "text, because its numbers have a sign or a unit, as in ", *amount,
           "; remove that to have numbers, or set types= to str for the column");
    }
    if (is_feature(column) && names_[column] == default_name(column) &&
        survey_.columns[column].evidence.is_blank()) {
      notices.post(0, survey_.path,
                   {Doubt::blank_column, survey_.dialect.skip_rows.value_or(0) + 1,
                    concat("column ", column,
                           " has no name and no value, as when a delimiter ends each row, "
                           "so features has a column of NaN; leave it out with exclude=",
                           shown(names_[column]))});
    }
    const CellExample* list = notes.likely_list();
    if (list != nullptr && !inference_.dialect.decimal &&
        !survey_.columns[column].evidence.is_text())
      post(Doubt::decimal_comma, "decimals, though it has ", *list,
           R"(; set decimal="." if such cells are lists, or decimal="," if not)");
  }
}

}  // namespace rowcast
