// Json: a value's raw JSON text. The format finds that text, and it is then stored like Text.
#include "decode/fields/conversion.h"

namespace rowcast {

const FieldKind kJsonKind = {.name = "json",
                             .holds = FieldKind::Holds::words,
                             .usual_dtype = DType::text,
                             .convert = [](const Cells& cells, const Conversion& with, char* out) {
                               kTextKind.convert(cells, with, out);
                             }};

}  // namespace rowcast
