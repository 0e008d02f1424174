// Tokenizers, and the calls back to the user's own.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "decode/kernels.h"
#include "python/calls.h"
#include "tokens/tokenizer.h"

namespace rowcast::python {
namespace {

struct HeldTokenizer {
  [[nodiscard]] const Tokenizer& get() const { return Tokenizer::of(*table); }

  WordTable::Shared table;
};

void make_tokenizer(HeldTokenizer* place, std::string_view description) {
  new (place) HeldTokenizer{run_released(nb::none(), [&] {
    WordTable::Builder builder;
    builder.add(description);
    WordTable::Shared table = std::move(builder).finish();
    Tokenizer::of(*table);
    return table;
  })};
}

// For each row the host gives its ids as the bytes of uint32, or a message.
Tokenizer::Reply reply_of(nb::handle given) {
  if (nb::isinstance<nb::str>(given)) return {.problem = nb::cast<std::string>(given)};
  const auto bytes = nb::cast<nb::bytes>(given);
  const std::span ids(static_cast<const uint32_t*>(bytes.data()), bytes.size() / sizeof(uint32_t));
  return {{ids.begin(), ids.end()}};
}

void bind_host(const HeldTokenizer& self, nb::object host, size_t front, size_t back) {
  const Callback held = hold(std::move(host));
  const auto encode = [held](const std::vector<std::string>& cells, size_t width, bool option) {
    return with_gil([&] {
      std::vector<Tokenizer::Reply> replies;
      for (const nb::handle each : nb::handle(held.get())(cells, width, option))
        replies.push_back(reply_of(each));
      return replies;
    });
  };
  self.get().bind({encode, front, back, held});
}

nb::object host_of(const HeldTokenizer& self) {
  const Tokenizer::Host* const host = self.get().host();
  return host != nullptr ? nb::borrow(static_cast<PyObject*>(host->object.get())) : nb::none();
}

nb::object bytes_of_ids(const TokenIds& ids) {
  return nb::bytes(ids.data(), ids.size() * sizeof(uint32_t));
}

nb::object encode_text(const HeldTokenizer& self, std::string text) {
  const size_t size = text.size();
  text.append(kPadding, '\0');
  TokenIds ids;
  const bool is_proved =
      self.get().lease()->encode({text.data(), size}, true, active_kernels(), ids);
  return is_proved ? bytes_of_ids(ids) : nb::none();
}

nb::list label_texts(const HeldTokenizer& self,
                     const std::vector<std::vector<std::string>>& texts) {
  std::vector<std::optional<TokenIds>> found(texts.size());
  run_released(nb::none(), [&] {
    for (size_t i = 0; self.get().bpe() != nullptr && i < texts.size(); ++i)
      found[i] = self.get().label(std::vector<std::string_view>(texts[i].begin(), texts[i].end()));
  });
  nb::list results;
  for (const std::optional<TokenIds>& ids : found)
    results.append(ids ? bytes_of_ids(*ids) : nb::none());
  return results;
}

}  // namespace

void bind_tokenizers(nb::module_& module) {
  nb::class_<HeldTokenizer>(module, "Tokenizer")
      .def("__init__", make_tokenizer)
      .def("key", [](const HeldTokenizer& self) { return self.table->key(); })
      .def("description", [](const HeldTokenizer& self) { return (*self.table)[0]; })
      .def("fingerprint", [](const HeldTokenizer& self) { return self.get().fingerprint(); })
      .def("bind", bind_host)
      .def("host", host_of)
      .def("encode", encode_text)
      .def("label", label_texts);
}

}  // namespace rowcast::python
