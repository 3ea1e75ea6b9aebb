/* Each back end's search for lines and for repeats, against a plain one. */
#include "cleaning.h"
#include "detect/repeats.h"
#include "units/lines.h"

enum { LENGTH = 40000, IDS = 5000 };

static void assert_line(const char *text, uint32_t start, const fm_line *line) {
  uint32_t end = start + (uint32_t)strcspn(text + start, "\n"), body_end = end;
  uint32_t body = start + (uint32_t)strspn(text + start, " \t"), signs = 0, continuations = 0;
  while (body_end > body && fm_is_blank(text[body_end - 1])) body_end--;
  for (uint32_t at = body; at < end; at++) {
    bool is_counted = at < start + FM_LINE_HEAD;
    signs += is_counted && fm_is_one_of((unsigned char)text[at], "([{<=_");
    continuations += is_counted && fm_is_continuation(text[at]);
    if (text[at] == '\t' || (text[at] == ' ' && fm_is_blank(text[at - 1])))
      assert_true(line->wide_gap <= at);
  }
  assert_true(line->start == start && line->end == end);
  assert_true(line->body == body && line->body_end == body_end);
  assert_true(line->signs == signs && line->continuations == continuations);
}

TEST(lines_of_any_length_and_number_are_measured) {
  static const char bytes[] = "  \t([{<=_)]}>\xC3\xA9zzzzzz";
  static flipmark_token picks[LENGTH];
  static char text[LENGTH + 1];
  static fm_lines lines;
  for (uint64_t seed = 1; seed <= 12; seed++) {
    size_t length = seed <= 6 ? LENGTH : 56 + seed, usual = 1 << (seed % 6 + 2);
    random_ids(&(rng){seed}, 1 << 20, picks, length);
    for (size_t i = 0; i < length; i++) {
      size_t pick = (size_t)picks[i];
      text[i] = (char)(pick % usual == 0 ? '\n' : i % 1000 < 200 ? ' ' : bytes[pick / 128 % 21]);
      if (text[i] == '>' && (!i || text[i - 1] == '\n')) text[i] = 'z';
    }
    text[length] = '\0';
    FOR_EACH_BACKEND () {
      fm_lines_start(&lines, chosen_backend(), text, length);
      for (int round = 0; round < 2; round++) {
        uint32_t start = 0;
        for (const fm_line *line = fm_first_line(&lines); line; line = fm_next_line(&lines, line)) {
          assert_line(text, start, line);
          if (start) assert_int_equal(line[-1].end + 1, start);
          start = line->end + 1;
        }
        assert_int_equal(start, length + 1);
      }
    }
  }
}

static uint32_t last_alike(const flipmark_token *ids, uint32_t end, size_t width) {
  for (uint32_t other = end; other-- >= width;)
    if (ids[other] == ids[end] &&
        memcmp(ids + other + 1 - width, ids + end + 1 - width, width * sizeof *ids) == 0)
      return other;
  return FM_NEVER;
}

TEST(each_run_is_traced_to_its_last_occurrence) {
  static flipmark_token ids[IDS];
  static uint32_t firsts[IDS], earlier[IDS], wanted[IDS];
  fm_buffer table = {0};
  for (size_t width = 1; width <= 8; width++) {
    size_t count = width % 2 ? IDS : 500 + 3 * width;
    random_ids(&(rng){width}, width < 3 ? 40 : width < 6 ? 5 : 2, ids, count);
    for (uint32_t end = width - 1; end < count; end++) wanted[end] = last_alike(ids, end, width);
    FOR_EACH_BACKEND () {
      fm_runs runs = {.ids = ids, .count = count, .width = width, .backend = chosen_backend()};
      size_t found, listed = 0;
      assert_ok(fm_find_repeats(&runs, &table, firsts, &found, earlier));
      for (size_t end = width - 1; end < count; end++) {
        assert_int_equal(earlier[end], wanted[end]);
        if (wanted[end] == FM_NEVER) assert_int_equal(firsts[listed++], end);
      }
      assert_int_equal(found, listed);
    }
  }
  fm_buffer_free(&table);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(lines_of_any_length_and_number_are_measured),
      cmocka_unit_test(each_run_is_traced_to_its_last_occurrence),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
