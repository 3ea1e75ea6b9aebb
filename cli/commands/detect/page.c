#include "page.h"
#include "documents/content.h"
#include "facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A longer text is shaded in runs of tokens, and its curve drawn through fewer points. */
enum { MOST_CELLS = 20000, MOST_POINTS = 500, MOST_CELL_BYTES = 200 };
enum { CURVE_WIDTH = 1000, CURVE_HEIGHT = 100 };

static const char HEAD[] = REPORT_SIGNATURE
    "<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>flipmark report</title>\n<style>\n"
    ":root { color-scheme: light dark; --line: #8884; --ink: #b45309; --dim: #666 }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #fbbf24; --dim: #aaa } }\n"
    "body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto;"
    " padding: 0 1rem }\n"
    "details { border-top: 1px solid var(--line); padding: .6rem 0; overflow-wrap: anywhere }\n"
    "summary { cursor: pointer } small, figcaption { color: var(--dim); font-size: .85rem }\n"
    ".count { white-space: pre-line } .count::first-line { font-weight: 600 }\n"
    "b { padding: .1rem .5rem; margin-right: .4rem; border-radius: .3rem; background: #8883 }\n"
    "b.marked { background: #f59e0b; color: #000 } b.error { background: #b91c1c; color: #fff }\n"
    ".legend { font-size: .85rem }\n"
    "figure { margin: 1rem 0 } svg { display: block; width: 100%; height: 8rem;"
    " border: 1px solid var(--line); box-sizing: border-box }\n"
    "svg * { vector-effect: non-scaling-stroke } rect { fill: #f59e0b22 }\n"
    "polyline { fill: none; stroke: var(--ink); stroke-width: 2 }\n"
    "line { stroke: #888; stroke-dasharray: 4 }\n"
    ".text { white-space: pre-wrap; line-height: 1.9; unicode-bidi: plaintext }\n"
    "mark { background: none; color: inherit; border-bottom: 2px solid var(--ink) }\n"
    "code { color: var(--dim); font-size: .7em } .u { color: var(--dim) }\n"
    ".e1 { background: #f59e0b30 } .e2 { background: #f59e0b68 } .e3 { background: #f59e0ba0 }\n"
    "</style>\n<h1>flipmark report</h1>\n";

static void print_escaped(FILE *out, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (byte == '<' || byte == '>' || byte == '&') {
      fprintf(out, "&#%d;", byte);
    } else if ((byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') || byte == 0x7F) {
      fprintf(out, "<code>\\x%02x</code>", byte);
    } else if (byte != '\r' || text[i + 1] != '\n') {
      fputc(byte, out);
    }
  }
}

void page_print_paragraph(FILE *out, const char *text) {
  fputs("<p>", out);
  print_escaped(out, text, strlen(text));
  fputs("</p>\n", out);
}

void page_print_start(FILE *out, const tally *count, double alpha, size_t shortened,
                      size_t unlisted) {
  fputs(HEAD, out);
  fputs("<p class=\"count\">", out);
  tally_print(out, count, alpha);
  fputs("</p>\n", out);
  if (shortened || unlisted)
    fprintf(out,
            "<p>To keep this page small, %zu entries show no text, and %zu more are only counted. "
            "Check those texts on their own, or use --json.</p>\n",
            shortened, unlisted);
  fputs("<p class=\"legend\">Marked spans are underlined. A token or word is shaded by how far it "
        "scores "
        "above chance, in standard deviations: <span class=\"e1\">0.5</span> <span class=\"e2\">1.5"
        "</span> <span class=\"e3\">3</span>, or <span class=\"u\">not scored</span>. Point at one "
        "for its value. Some are shaded by chance in any text; only the p-value is a test."
        "</p>\n",
        out);
}

void page_print_end(FILE *out) { fputs("</html>\n", out); }

typedef struct {
  const document_item *input;
  const flipmark_result *result;
  const stretch *marked, *marked_end; /* Those that do not end before the last token asked about. */
} token_view;

/* Where a token starts, in the spans' unit: bytes of text, or ids. */
static size_t token_start(const token_view *view, size_t token) {
  if (view->input->ids) return token;
  return token ? view->result->evidence[token - 1].end_byte : 0;
}

/* Ask about tokens in order. */
static bool in_span(token_view *view, size_t token) {
  size_t at = token_start(view, token);
  while (view->marked < view->marked_end && view->marked->end <= at) view->marked++;
  return view->marked < view->marked_end && view->marked->start < token_start(view, token + 1);
}

static void print_span_bands(FILE *out, token_view view) {
  double scale = (double)CURVE_WIDTH / (double)view.result->tokens;
  for (size_t token = 0; token < view.result->tokens; token++) {
    size_t first = token;
    while (token < view.result->tokens && in_span(&view, token)) token++;
    if (token > first)
      fprintf(out, "<rect x=\"%.1f\" width=\"%.1f\" height=\"%d\"/>", scale * (double)first,
              fmax(1, scale * (double)(token - first)), CURVE_HEIGHT);
  }
}

static const char *units_of(const flipmark_result *result) {
  return result->words ? "words" : "tokens";
}

static void print_curve(FILE *out, token_view view) {
  const flipmark_result *result = view.result;
  /* The axis covers what chance can reach, so that noise does not look like a climb. */
  double noise = sqrt((double)result->scored + 1), sum = 0, low = -2 * noise, high = 5 * noise;
  for (size_t i = 0; i < result->tokens; i++) {
    sum += result->evidence[i].excess;
    low = fmin(low, sum);
    high = fmax(high, 1.05 * sum);
  }
  double scale = CURVE_HEIGHT / (high - low);
  fprintf(out,
          "<figure><svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" "
          "aria-label=\"Evidence along the text\">",
          CURVE_WIDTH, CURVE_HEIGHT);
  print_span_bands(out, view);
  fprintf(out, "<line x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/><polyline points=\"0,%.1f", CURVE_WIDTH,
          high * scale, high * scale, high * scale);
  sum = 0;
  for (size_t done = 1, step = result->tokens / MOST_POINTS + 1; done <= result->tokens; done++) {
    sum += result->evidence[done - 1].excess;
    if (done % step == 0 || done == result->tokens)
      fprintf(out, " %.1f,%.1f", CURVE_WIDTH * (double)done / (double)result->tokens,
              (high - sum) * scale);
  }
  fprintf(out,
          "\"/></svg><figcaption>Evidence summed along the %zu %s, ending at %.0f. It climbs "
          "where the text is marked%s, and wanders level elsewhere.</figcaption></figure>\n",
          result->tokens, units_of(result), sum,
          result->found_count > 1 ? " by the strongest key" : "");
}

static void print_cell_content(FILE *out, const token_view *view, size_t first, size_t end) {
  const document_item *input = view->input;
  if (input->ids) {
    fprintf(out, "%d%s ", input->ids[first], end - first > 1 ? "&hellip;" : "");
    return;
  }
  size_t start = token_start(view, first), stop = token_start(view, end), cut = stop;
  if (end - first > 1 && stop - start > MOST_CELL_BYTES)
    for (cut = start + MOST_CELL_BYTES; (input->text[cut] & 0xC0) == 0x80;) cut--;
  print_escaped(out, input->text + start, cut - start);
  if (cut < stop) fputs("<code>[&hellip;]</code>", out);
}

static void print_cell(FILE *out, const token_view *view, size_t first, size_t end) {
  double sum = 0, scored = 0;
  for (size_t i = first; i < end; i++) {
    sum += view->result->evidence[i].excess;
    scored += view->result->evidence[i].scored;
  }
  if (scored) {
    double excess = sum / sqrt(scored);
    fprintf(out, "<span class=e%d title=%+.1f>", (excess >= 0.5) + (excess >= 1.5) + (excess >= 3),
            excess);
  } else {
    fputs("<span class=u>", out);
  }
  print_cell_content(out, view, first, end);
  fputs("</span>", out);
}

static void print_tokens(FILE *out, token_view view) {
  size_t tokens = view.result->tokens, run = (tokens - 1) / MOST_CELLS + 1;
  if (run > 1)
    fprintf(out, "<p><small>Shaded in runs of %zu %s.</small></p>", run, units_of(view.result));
  fputs("<div class=\"text\">", out);
  bool marked = false;
  for (size_t first = 0, end; first < tokens; first = end) {
    if (in_span(&view, first) != marked) fputs((marked = !marked) ? "<mark>" : "</mark>", out);
    end = first + run < tokens ? first + run : tokens;
    /* The tokens that spell one character share a cell. */
    while (end < tokens && token_start(&view, end) == token_start(&view, first)) end++;
    while (end < tokens && token_start(&view, end + 1) == token_start(&view, end)) end++;
    print_cell(out, &view, first, end);
  }
  if (marked) fputs("</mark>", out);
  size_t shown = token_start(&view, tokens);
  if (view.input->text) print_escaped(out, view.input->text + shown, view.input->length - shown);
  fputs("</div>\n", out);
}

/* A signature has spans, but no evidence word by word. */
static void print_passages(FILE *out, const flipmark_finding *found, const stretch *marked,
                           size_t count) {
  size_t done = 0;
  fputs("<div class=\"text\">", out);
  for (const stretch *each = marked; each < marked + count; done = each++->end) {
    print_escaped(out, found->text + done, each->start - done);
    fputs("<mark>", out);
    print_escaped(out, found->text + each->start, each->end - each->start);
    fputs("</mark>", out);
  }
  print_escaped(out, found->text + done, found->length - done);
  fputs("</div>\n", out);
}

static void print_details(FILE *out, const checked_item *checked) {
  const flipmark_finding *found = checked->finding;
  char explanation[FLIPMARK_FINDING_EXPLANATION_SIZE];
  flipmark_finding_explain(found, explanation);
  page_print_paragraph(out, explanation);
  const bool has_evidence = found->result->evidence && found->result->tokens;
  if (!has_evidence && !(found->text && found->result->span_count)) return;
  size_t count;
  stretch *marked = marked_stretches(found, &count);
  token_view view = {&checked->item, found->result, marked, marked + count};
  if (has_evidence) print_curve(out, view);
  if (found->text && holds_secret(found->text)) {
    page_print_paragraph(out, "The text holds a key's secret, so it is not shown.");
  } else if (has_evidence) {
    print_tokens(out, view);
  } else {
    print_passages(out, found, marked, count);
  }
  free(marked);
}

void page_print_entry(FILE *out, const checked_item *checked, const char *note, bool detailed) {
  const flipmark_finding *found = checked->finding;
  const flipmark_result *result = found->result;
  const char *verdict = result ? flipmark_verdict_name(result->verdict) : "error";
  bool open = !result || checked->item.named || result->verdict == FLIPMARK_MARKED;
  fprintf(out, "<details%s><summary><b class=\"%s\">%s</b> <bdi>", open ? " open" : "", verdict,
          verdict);
  print_escaped(out, found->source, strlen(found->source));
  fputs("</bdi> <small>", out);
  if (result) {
    print_facts(out, found, result);
    if (result->span_count) fputc(',', out);
    print_places(out, found, result);
    print_further_keys(out, found);
  }
  if (note) {
    fputs("; ", out);
    print_escaped(out, note, strlen(note));
  }
  fputs("</small></summary>\n", out);
  if (!result) {
    page_print_paragraph(out, found->error);
  } else if (detailed) {
    print_details(out, checked);
  }
  fputs("</details>\n", out);
}
