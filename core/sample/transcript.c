#include "sample/transcript.h"

/* No character folds to more words than this for each of its bytes. */
enum { WORDS_A_BYTE = 3 };
enum { SHORTEST_FENCE = 3, LATEST_OPENER = 2 * FM_MOST_MARKER };

static bool opens_reasoning(const flipmark_vocabulary *vocabulary, const char *text,
                            size_t length) {
  for (size_t i = 0; i < vocabulary->reasoning_count; i++)
    if (fm_ends_with(text, length, vocabulary->reasonings[i].open)) return true;
  return false;
}

static bool closes_reasoning(const flipmark_vocabulary *vocabulary, const char *text,
                             size_t length) {
  for (size_t i = 0; i < vocabulary->reasoning_count; i++)
    if (fm_ends_with(text, length, vocabulary->reasonings[i].close)) return true;
  return false;
}

flipmark_status fm_transcript_start(fm_transcript *transcript, const char *before, size_t length) {
  TRY(fm_buffer_grow(&transcript->pages, sizeof(fm_page)));
  TRY(fm_buffer_grow(&transcript->spelled, length));
  TRY(fm_buffer_grow(&transcript->text, 0));
  transcript->count = 0;
  fm_page *now = fm_page_now(transcript);
  *now = (fm_page){.spelled_length = (uint32_t)length};
  memcpy(transcript->spelled.data, before, length);
  while (length && fm_is_blank(before[length - 1])) length--;
  if (transcript->vocabulary && opens_reasoning(transcript->vocabulary, before, length))
    now->reasoning = FM_IN_REASONING;
  return FLIPMARK_OK;
}

/* An opener counts only at the start. Some templates open the reasoning out of our sight, so its
 * first end counts wherever it comes. */
static void follow_reasoning(const flipmark_vocabulary *vocabulary, const char *spelled,
                             size_t start, size_t end, fm_page *now) {
  if (now->reasoning == FM_AFTER_REASONING) return;
  if (closes_reasoning(vocabulary, spelled, end)) {
    *now = (fm_page){now->spelled_length,
                     now->text_length,
                     now->word_count,
                     now->words,
                     .reasoning = FM_AFTER_REASONING,
                     .was_hidden = true};
    return;
  }
  if (end - start > LATEST_OPENER) return;
  while (start < end && fm_is_blank(spelled[start])) start++;
  for (size_t i = 0; i < vocabulary->reasoning_count; i++)
    if (end - start == strlen(vocabulary->reasonings[i].open) &&
        fm_ends_with(spelled, end, vocabulary->reasonings[i].open))
      now->reasoning = FM_IN_REASONING;
}

static void follow_tools(const char *spelled, size_t end, fm_page *now) {
  char last = spelled[end - 1];
  if (last != '>' && last != ']' && last != '=' && last != '.') return;
  if (now->tool) {
    const char *close = fm_tool_markers[now->tool - 1].close;
    if (close && fm_ends_with(spelled, end, close)) now->tool = 0;
    return;
  }
  for (size_t i = 0; fm_tool_markers[i].open && !now->tool; i++)
    if (fm_tool_markers[i].open[strlen(fm_tool_markers[i].open) - 1] == last &&
        fm_ends_with(spelled, end, fm_tool_markers[i].open))
      now->tool = (uint8_t)(i + 1);
}

static void end_run(fm_page *now) {
  bool is_fence = now->run_length >= SHORTEST_FENCE && (now->run_opens_line || !now->fence);
  if (is_fence && !now->fence) {
    now->fence = now->run;
    now->fence_length = now->run_length;
  } else if (is_fence && now->run == now->fence && now->run_length >= now->fence_length) {
    now->fence = 0;
  } else if (!now->fence && now->run == '`') {
    now->in_ticks = !now->in_ticks;
  }
  now->run_length = 0;
}

static void follow_code(char byte, fm_page *now) {
  if (now->run_length && byte != now->run) end_run(now);
  if (byte == '`' || byte == '~') {
    if (!now->run_length) now->run_opens_line = !now->mid_line;
    now->run = byte;
    now->run_length += now->run_length < UINT8_MAX;
  }
  if (byte == '\n') now->mid_line = now->in_ticks = false;
  if (fm_is_blank(byte)) return;
  if (!now->said) now->is_data = byte == '{' || byte == '[';
  /* A title or a link may stand in brackets too. */
  if (now->said == 1 && (byte | 32) >= 'a' && (byte | 32) <= 'z') now->is_data = false;
  now->said += now->said < 2;
  now->mid_line = true;
}

static void read_words(fm_transcript *transcript, fm_spelling spelled, fm_page *now) {
  uint32_t *ids = transcript->word_ids.data;
  const char *next = spelled.bytes;
  for (fm_word_event event;
       (event = fm_word_read(&now->words, &next, spelled.bytes + spelled.length));) {
    now->word_count += event == FM_WORD_BEGAN;
    ids[now->word_count - 1] = now->words.id;
  }
}

flipmark_status fm_transcript_push(fm_transcript *transcript, flipmark_token token) {
  if (!transcript->is_kept) {
    transcript->count++;
    return FLIPMARK_OK;
  }
  const flipmark_vocabulary *vocabulary = transcript->vocabulary;
  fm_spelling spelled = fm_spell(vocabulary, &token);
  fm_page now = *fm_page_now(transcript);
  size_t from = now.spelled_length, end = from + spelled.length;
  if (end > UINT32_MAX) return FAIL(ARGUMENT, "a response holds under 4 GiB; reset the sampler");
  TRY(fm_buffer_grow(&transcript->pages, (transcript->count + 2) * sizeof now));
  TRY(fm_buffer_grow(&transcript->spelled, end));
  if (vocabulary) TRY(fm_buffer_grow(&transcript->text, now.text_length + spelled.length));
  if (transcript->reads_words)
    TRY(fm_buffer_grow(&transcript->word_ids,
                       (now.word_count + WORDS_A_BYTE * (spelled.length + 3)) * sizeof(uint32_t)));

  char *all = transcript->spelled.data;
  memcpy(all + from, spelled.bytes, spelled.length);
  now.spelled_length = (uint32_t)end;
  now.was_hidden = false;
  bool is_seen = vocabulary && !fm_is_control(vocabulary, token);
  if (is_seen) {
    memcpy((char *)transcript->text.data + now.text_length, spelled.bytes, spelled.length);
    now.text_length += (uint32_t)spelled.length;
    if (transcript->reads_words) read_words(transcript, spelled, &now);
  }
  for (size_t at = from; vocabulary && at < end; at++) {
    if (transcript->reads_layout && is_seen) follow_code(all[at], &now);
    if (transcript->reads_layout) follow_tools(all, at + 1, &now);
    if (vocabulary->reasoning_count)
      follow_reasoning(vocabulary, all, fm_page_at(transcript, 0)->spelled_length, at + 1, &now);
  }
  now.was_hidden |= now.reasoning == FM_IN_REASONING;
  *fm_page_at(transcript, ++transcript->count) = now;
  return FLIPMARK_OK;
}

void fm_transcript_cut(fm_transcript *transcript, size_t count) {
  transcript->count = MIN(transcript->count, count);
  const fm_page *now = fm_page_now(transcript);
  if (now->word_count) ((uint32_t *)transcript->word_ids.data)[now->word_count - 1] = now->words.id;
}
