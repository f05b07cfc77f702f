// A table of string_views, and the words of a text.
#include "program.h"

using namespace std::literals;

static constexpr std::array keywords{"else"sv, "for"sv, "if"sv, "return"sv, "while"sv};

static void run(Output &out, const unsigned *in) {
  std::string_view text = "  if ready return; else for each while waiting, iffy returns ";
  text.remove_prefix(in[0] % 2);
  out.put(text.find("return") + text.rfind("return") * 100 + text.find_last_not_of(' ') * 10000);
  for (size_t at; (at = text.find_first_not_of(" ;,")) != text.npos;) {
    text.remove_prefix(at);
    std::string_view word = text.substr(0, text.find_first_of(" ;,"));
    text.remove_prefix(word.size());
    auto found = std::lower_bound(keywords.begin(), keywords.end(), word);
    out.put(found != keywords.end() && *found == word ? found - keywords.begin() : 99);
    out.put(word.starts_with("re") + word.ends_with('y') * 2 + (word.compare("if") < 0) * 4);
    word.copy((char *)(out.words + 100 + out.count), 8);
  }
}
