/* Whole texts under each kind of disguise, which the clean-up must give back exactly. */
#include "cleaning.h"

#define STORY                                                                                      \
  "It was nearly dark when the ferry left, and I could barely see the hills across the bay. A "    \
  "boy on deck was selling 12 kinds of apples, so we all bought some. Is it always so calm?\n\n"   \
  "Nobody spoke until the lights of the old town came over the water, one at a time."
#define CODE                                                                                       \
  "Here is a way to add up the scores:\n\n```python\ndef total(rows):\n    sums = {}  # by name\n" \
  "    for name, score in sorted(rows, reverse=True):\n        sums[name] = score\n"               \
  "    return sums\n```\n\n| Name  | Score |\n|-------|-------|\n| Ada   | 7     |\n"
#define RUSSIAN                                                                                    \
  "Поздно вечером паром отошёл от берега, а мы с соседом остались у окна. Он рассказал про "       \
  "новую версию Windows и про то, как сор уносит ветром."
#define GREEK "Το πλοίο έφυγε αργά το βράδυ και ο ουρανός ήταν καθαρός πάνω από το λιμάνι."
#define ARMENIAN "Նավը ուշ երեկոյան հեռացավ ափից, ու մենք մնացինք պատուհանի մոտ։"
#define CHINESE                                                                                    \
  "渡船在傍晚离开了码头，我们用 Python 记录了一路的风景。\n\n"                                     \
  "1. **第一步**：打开 notebook（很简单）。\n2. **第二步**：调用 append 和 sorted 方法！"

/* Each character of `from` becomes the one at the same place in `to`, `times` over. */
static char *swapped(const char *text, const char *from, const char *to, size_t times) {
  static char texts[2][8192];
  char *out = texts[text == texts[0]], *end = out;
  for (fm_char each; *text; text += each.length) {
    each = fm_char_at(text, 0, 4);
    const char *old = from, *new = to;
    while (*old && fm_char_at(old, 0, 4).code != each.code) {
      old += fm_char_at(old, 0, 4).length;
      new += fm_char_at(new, 0, 4).length;
    }
    for (size_t i = 0; i < (*old ? times : 1); i++)
      end += fm_char_write(*old ? fm_char_at(new, 0, 4).code : each.code, end);
  }
  *end = '\0';
  return out;
}

/* The ASCII from `first` to `last` moves to the run of characters that starts at `start`. */
static char *shifted(const char *text, char first, char last, uint32_t start) {
  char from[128] = "", to[512] = "", *end = to;
  for (int i = 0; i <= last - first; i++) {
    from[i] = (char)(first + i);
    end += fm_char_write(start + (uint32_t)i, end);
  }
  return swapped(text, from, to, 1);
}

static char *full_width(const char *text) {
  return swapped(shifted(text, '!', '~', 0xFF01), " ", "\u3000", 1);
}

/* Breaks each paragraph into lines, and pads all but the last to the width. */
static char *justified(const char *text, size_t width, const char *margin) {
  static char out[8192];
  char *end = out;
  while (*text) {
    size_t left = strcspn(text, "\n"), used = MIN(left, width), gaps = 0;
    while (used < left && text[used] != ' ') used--;
    for (size_t i = 0; i < used; i++) gaps += text[i] == ' ';
    size_t spare = used < left ? width - used : 0;
    end = stpcpy(end, used ? margin : "");
    for (size_t i = 0; i < used; i++) {
      size_t extra = text[i] == ' ' ? spare / gaps-- : 0;
      end = (char *)memset(end, text[i], extra + 1) + extra + 1;
      spare -= extra;
    }
    text += used;
    if (!*text) break;
    text++;
    *end++ = '\n';
  }
  *end = '\0';
  return out;
}

TEST(blanks_become_single_spaces) {
  static const char *const texts[] = {STORY, CODE, RUSSIAN, ARMENIAN, CHINESE};
  static const char *const blanks[] = {" ",      "\t",     "\u00A0", "\u1680", "\u2003",
                                       "\u2800", "\u3000", "\u3164", "\uFFA0"};
  for (size_t i = 0; i < COUNT_OF(texts); i++)
    for (size_t j = 0; j < COUNT_OF(blanks); j++)
      for (size_t times = j ? 1 : 2; times <= 3; times++)
        assert_cleans(swapped(texts[i], " ", blanks[j], times), texts[i], 2);
  assert_cleans("One.  Two.  Three \t four.  Five.\n    x = 1   # kept",
                "One. Two. Three four. Five.\n    x = 1   # kept", 2);
  assert_cleans("sl\u3164ipped\u3164 \u3164in be\u3164tween", "slipped in between", 2);
}

TEST(justified_text_is_set_plainly) {
  for (size_t width = 32; width < 55; width += 7) {
    assert_cleans(justified(STORY, width, ""), STORY, 3);
    assert_cleans(justified(STORY, width, "    "), STORY, 3);
    assert_cleans(justified(STORY, width, "> "), STORY, 3);
  }
  char with_code[2048];
  snprintf(with_code, sizeof with_code, "%s\n\n%s", justified(STORY, 50, ""), CODE);
  assert_cleans(with_code, STORY "\n\n" CODE, 3);
}

TEST(styled_characters_become_plain) {
  static const char *const texts[] = {STORY, CODE, RUSSIAN, CHINESE};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    assert_cleans(full_width(texts[i]), texts[i], 2);
    assert_cleans(shifted(texts[i], 'a', 'z', 0x1D5EE), texts[i], 2);
    assert_cleans(shifted(texts[i], 'a', 'z', 0x24D0), texts[i], 2);
  }
  assert_cleans(shifted(STORY, '0', '9', 0x1D7CE), STORY, 2);
  assert_cleans(swapped(STORY, "abdehlmnrt", "ᴀʙᴅᴇʜʟᴍɴʀᴛ", 1), STORY, 2);
  assert_cleans(swapped(STORY, ",.?", "‚․Ɂ", 1), STORY, 2);
  assert_cleans("𝐓𝐡𝐞 𝐟𝐮𝐥𝐥 𝐚𝐫𝐞𝐚 𝐢𝐧 ℝ 𝐢𝐬 𝐱² 𝐨𝐫 ½", "The full area in ℝ is x² or ½", 2);
  assert_cleans("\uFEE3\uFEAE\uFEA3\uFE92\uFE8E ⼀⼈", "مرحبا 一人", 2);
  assert_cleans("ｶﾀｶﾅﾃﾞｽ", "カタカナデス", 2);
}

TEST(twins_from_any_script_are_respelled) {
  static const char *const swaps[][3] = {
      {STORY, "aceopxyAIN", "асеорхуАІΝ"},
      {STORY, "acehijklmopstwyIA", "асеһіјкӏморѕтԝуІА"},
      {STORY, "ghnou", "ցհոօս"},
      {STORY, "aiopuv", "αιορυν"},
      {STORY, "bcdhisvwzA", "ᏏꮯᏧᏂꭵꮪꮩꮃꮓᎪ"},
      {STORY, "agiy", "ɑɡıʏ"},
      {STORY, "lIo", "ǀǀ०"},
      {STORY, "l", "І"},
      {CODE, "aceops", "асеорѕ"},
      {RUSSIAN, "аеорсухёкм", "aeopcyxëkm"},
      {RUSSIAN, "опр", "οπρ"},
      {GREEK, "Τοόνι", "Toóvi"},
      {ARMENIAN, "ոհց", "nhg"},
      {CHINESE, "一力", "ーカ"},
      {RUSSIAN "\n\n" STORY, "ao", "аօ"},
      {"THE BOAT LEFT AT DAWN AND WE SLEPT", "THEBOALFDWNSP", "ꓔꓧꓰꓐꓳꓮꓡꓝꓓꓪꓠꓢꓑ"},
  };
  for (size_t i = 0; i < COUNT_OF(swaps); i++)
    assert_cleans(swapped(swaps[i][0], swaps[i][1], swaps[i][2], 1), swaps[i][0], 2);
  assert_cleans("Thе уеаr wаs 2О2З оr lаter", "The year was 2023 or later", 2);
}

TEST(disguises_on_top_of_each_other_are_undone) {
  const char *text = swapped(justified(STORY, 44, "  "), "aonet ", "аօｎ𝐞𝗍\u2800", 1);
  assert_cleans(text, STORY, 3);
  assert_cleans("Un cаfе\u0301 trе\u0300s s\u200Bоigne\u0301 еt chеr",
                "Un café très soigné et cher", 2);
}

TEST(a_disguise_is_undone_with_the_curly_quotes_kept) {
  fm_passes passes = {0};
  const char *text = "It’s а sеcrеt, isn’t it, оf ѕоrts",
             *wanted = "It’s a secret, isn’t it, of sorts";
  assert_ok(fm_passes_make(&passes, chosen_backend(), text, strlen(text), false));
  assert_int_equal(passes.forms[1].length, strlen(wanted));
  assert_memory_equal(passes.forms[1].text, wanted, strlen(wanted));
  fm_passes_free(&passes);
}

TEST(ordinary_writing_has_one_form) {
  static const char *const texts[] = {
      STORY,
      CODE,
      RUSSIAN,
      GREEK,
      ARMENIAN,
      CHINESE,
      STORY "\n\n" RUSSIAN "\n\n" GREEK,
      "\u3000今日はＮＨＫで１２時のニュースを見た！\u3000ロケットの話だった。\n\u3000明日も見る予定"
      "です。",
      "Kırmızı kapının yanındaki ışığı açıp çıktı, sonra da sessizce yürüdü.",
      "Þetta er það sem þú þarft þegar veðrið er þungt.",
      "If α is small, then σ, ρ and γ stay near 2×3, and Δt is ℝ-valued with xⁿ ≤ ν.",
      "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ ᎠᏂᏴᏫᏯ ᎤᏂᏬᏂᎯᏍᏗ ᎨᏒᎢ ᎠᎴ ᎾᏍᎩ",
      "הספר וGoogle נמצאים על השולחן",
      "⠓⠑⠇⠇⠕\u2800⠺⠕⠗⠇⠙",
      "    for index, value in enumerate(all_the_values):\n        if value > best_so_far and "
      "index:\n"
      "            best_so_far = value\n    return best_so_far\n",
      "A Title That Is Long Enough To Be Wrapped\nThe text under it starts with a capital.",
      "1.  Padded\n2.  Markers\n3.  Of\n4.  Lists  \n5.  And breaks  \n"};
  for (size_t i = 0; i < COUNT_OF(texts); i++) assert_cleans(texts[i], texts[i], 1);
}

static void assert_forms_of_words(const char *text, const char *wanted, size_t count) {

  fm_passes passes = {0};
  assert_ok(fm_passes_make_for_words(&passes, chosen_backend(), text, strlen(text), false));
  assert_last_form(&passes, wanted ? wanted : text, count);
}

TEST(a_word_key_gets_only_the_forms_whose_words_differ) {
  assert_forms_of_words(justified(STORY, 40, "> "), NULL, 1);
  assert_forms_of_words(full_width(STORY), NULL, 1);
  assert_forms_of_words(swapped(STORY, " ", "\u3164", 2), NULL, 1);
  assert_forms_of_words("\uFEFF“Cafe\u0301” \uFB01\u200Bne\r\n- 3-\n4", NULL, 1);
  assert_forms_of_words(swapped(STORY, "ao", "аօ", 1), STORY, 2);
  assert_forms_of_words("\u1112\u1161\u11AB\u1100\u1173\u11AF", "한글", 2);
  assert_forms_of_words("HY-\r\n> PHENS пере\u2010\nнос so\u00AD\nft", "HYPHENS перенос soft", 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blanks_become_single_spaces),
      cmocka_unit_test(justified_text_is_set_plainly),
      cmocka_unit_test(styled_characters_become_plain),
      cmocka_unit_test(twins_from_any_script_are_respelled),
      cmocka_unit_test(disguises_on_top_of_each_other_are_undone),
      cmocka_unit_test(a_disguise_is_undone_with_the_curly_quotes_kept),
      cmocka_unit_test(ordinary_writing_has_one_form),
      cmocka_unit_test(a_word_key_gets_only_the_forms_whose_words_differ),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
