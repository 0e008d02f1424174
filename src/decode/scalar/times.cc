#include "decode/scalar/times.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace rowcast {
namespace {

struct Civil {
  int year = 1900;  // As for strptime.
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int microsecond = 0;
  int east_minutes = 0;
  bool has_12_hours = false;
  int is_afternoon = 0;
  bool has_zone = false;
};

// Each `take` method consumes from the front of the text, and returns whether it matched.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : at_(text.begin()), end_(text.end()) {}

  [[nodiscard]] bool has_ended() const { return at_ == end_; }

  bool take(char expected) {
    const bool found = at_ != end_ && *at_ == expected;
    at_ += found ? 1 : 0;
    return found;
  }

  template <int kDigits>
  bool take_exactly(int& number) {
    if (end_ - at_ < kDigits) return false;
    int value = 0;
    bool are_digits = true;
    for (int i = 0; i < kDigits; ++i) {
      are_digits &= is_digit(at_[i]);
      value = 10 * value + (at_[i] - '0');
    }
    if (!are_digits) return false;
    number = value;
    at_ += kDigits;
    return true;
  }

  bool take_short(int& number) { return take_exactly<2>(number) || take_exactly<1>(number); }

  // Digits past the sixth are dropped.
  bool take_fraction(int& microseconds) {
    const char* const start = at_;
    for (int place = 100'000; at_ != end_ && is_digit(*at_); ++at_, place /= 10)
      microseconds += place * (*at_ - '0');
    return at_ != start;
  }

  // Takes one or more spaces, since a day may be padded with a space.
  bool take_spaces() {
    const char* const start = at_;
    while (take(' ')) {
    }
    return at_ != start;
  }

  // Ignores case. `word` must be in lower case.
  bool take_word(std::string_view word) {
    const bool found = equals_lower(std::string_view(at_, end_).substr(0, word.size()), word);
    at_ += found ? word.size() : 0;
    return found;
  }

  // One of the names, whole or as its first three letters. `number` counts from 1.
  bool take_name(std::span<const std::string_view> names, bool is_whole, int& number) {
    const auto name = std::ranges::find_if(names, [&](std::string_view each) {
      return take_word(is_whole ? each : each.substr(0, 3));
    });
    number = static_cast<int>(name - names.begin()) + 1;
    return name != names.end();
  }

  // Only UTC and GMT are accepted, since other zone names are ambiguous.
  bool take_utc() { return take_word("utc") || take_word("gmt"); }

  bool take_zone(int& east_minutes) {
    if (take('Z') || take('z') || take_utc()) return true;
    const bool is_west = take('-');
    int hours = 0;
    int minutes = 0;
    if (!(is_west || take('+')) || !take_exactly<2>(hours)) return false;
    const bool has_colon = take(':');
    if (!take_exactly<2>(minutes) && has_colon) return false;
    east_minutes = (is_west ? -1 : 1) * (60 * hours + minutes);
    return hours < 24 && minutes < 60;
  }

 private:
  const char* at_;
  const char* end_;
};

bool read_iso(TimeReader& text, Civil& time) {
  if (!text.take_exactly<4>(time.year)) return false;
  const bool has_dashes = text.take('-');
  if (!text.take_exactly<2>(time.month) || text.take('-') != has_dashes ||
      !text.take_exactly<2>(time.day))
    return false;
  if (text.has_ended()) return true;
  if (!(text.take('T') || text.take(' ') || text.take('t')) || !text.take_exactly<2>(time.hour))
    return false;
  const bool has_colons = text.take(':');
  if (text.take_exactly<2>(time.minute)) {
    const bool has_seconds = has_colons ? text.take(':') : text.take_exactly<2>(time.second);
    if (has_colons && has_seconds && !text.take_exactly<2>(time.second)) return false;
    if (has_seconds && (text.take('.') || text.take(',')) && !text.take_fraction(time.microsecond))
      return false;
  } else if (has_colons) {
    return false;
  }
  if (text.has_ended()) return true;
  text.take(' ');
  time.has_zone = true;
  // Go writes "+0000 UTC".
  return text.take_zone(time.east_minutes) &&
         (!text.take(' ') || (time.east_minutes == 0 && text.take_utc()));
}

bool read_directive(TimeReader& text, char directive, Civil& time) {
  static constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  static constexpr std::array<std::string_view, 7> kDays = {
      "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  int weekday = 0;
  switch (directive) {
    case 'b':
    case 'B':
      return text.take_name(kMonths, directive == 'B', time.month);
    case 'a':
    case 'A':
      return text.take_name(kDays, directive == 'A', weekday);
    case 'I':
      time.has_12_hours = true;
      return text.take_short(time.hour) && time.hour >= 1 && time.hour <= 12;
    case 'p':
      time.is_afternoon = text.take_word("pm") ? 1 : 0;
      return time.is_afternoon != 0 || text.take_word("am");
    case 'Z':
      return text.take_utc();
    case 'Y':
      return text.take_exactly<4>(time.year);
    case 'y':
      if (!text.take_exactly<2>(time.year)) return false;
      time.year += time.year < 69 ? 2000 : 1900;
      return true;
    case 'm':
      return text.take_short(time.month);
    case 'd':
      return text.take_short(time.day);
    case 'H':
      return text.take_short(time.hour);
    case 'M':
      return text.take_short(time.minute);
    case 'S':
      return text.take_short(time.second);
    case 'f':
      return text.take_fraction(time.microsecond);
    case 'z':
      return text.take_zone(time.east_minutes);
    default:
      return text.take(directive);
  }
}

bool read_format(TimeReader& text, std::string_view format, Civil& time) {
  for (size_t at = 0; at < format.size(); ++at) {
    const bool is_directive = format[at] == '%';
    at += is_directive ? 1 : 0;
    if (!(is_directive ? read_directive(text, format[at], time)
          : format[at] == ' ' && format.substr(at, 2) != "  " ? text.take_spaces()
                                                              : text.take(format[at])))
      return false;
  }
  if (time.has_12_hours) time.hour = time.hour % 12 + 12 * time.is_afternoon;
  return true;
}

bool has_clock_time(const Civil& time) {
  return time.hour < 24 && time.minute < 60 && time.second < 60;
}

std::optional<int64_t> days_since_1970(const Civil& time) {
  constexpr std::array<unsigned, 13> kBefore = {0,   31,  59,  90,  120, 151, 181,
                                                212, 243, 273, 304, 334, 365};
  constexpr int64_t kDaysBefore1970 = 719'162;
  const unsigned year = time.year;
  const unsigned month = time.month - 1;
  const unsigned day = time.day - 1;
  if (year == 0 || month >= 12) return std::nullopt;
  const unsigned leap =
      unsigned{year % 4 == 0} - unsigned{year % 100 == 0} + unsigned{year % 400 == 0};
  if (day >= kBefore[month + 1] - kBefore[month] + (leap & unsigned{month == 1}))
    return std::nullopt;
  const unsigned years = year - 1;
  return int64_t{365 * years + years / 4 - years / 100 + years / 400 + kBefore[month] +
                 (leap & unsigned{month > 1}) + day} -
         kDaysBefore1970;
}

}  // namespace

TimeForm form_of_time(std::string_view text) {
  constexpr size_t kDate = 10;
  if (text.size() < kDate || text[4] != '-') return TimeForm::none;
  TimeReader reader(text);
  Civil time;
  if (!read_iso(reader, time) || !reader.has_ended() || !has_clock_time(time) ||
      !days_since_1970(time))
    return TimeForm::none;
  if (const size_t point = text.find_first_of(".,"); point != std::string_view::npos) {
    std::string_view fraction = text.substr(point + 1);
    fraction = fraction.substr(0, fraction.find_first_not_of("0123456789"));
    if (fraction.find_first_not_of('0', 6) != std::string_view::npos) return TimeForm::none;
  }
  return text.size() == kDate ? TimeForm::date : time.has_zone ? TimeForm::zoned : TimeForm::local;
}

std::optional<int64_t> parse_time(std::string_view text, const Field& field) {
  constexpr int64_t kDay = 86'400;
  TimeReader reader(text);
  Civil time;
  const bool is_read =
      field.format.empty() ? read_iso(reader, time) : read_format(reader, field.format, time);
  if (!is_read || !reader.has_ended() || !has_clock_time(time)) return std::nullopt;
  const std::optional<int64_t> days = days_since_1970(time);
  if (!days) return std::nullopt;
  const int64_t in_day = 3600 * time.hour + 60 * (time.minute - time.east_minutes) + time.second;
  const int64_t seconds = kDay * *days + in_day;
  switch (field.unit) {
    case Field::TimeUnit::days:
      return *days + (in_day + kDay) / kDay - 1;
    case Field::TimeUnit::milliseconds:
      return 1000 * seconds + time.microsecond / 1000;
    case Field::TimeUnit::microseconds:
      return 1'000'000 * seconds + time.microsecond;
    default:
      return seconds;
  }
}

}  // namespace rowcast
