/* Files that hold no text that can be read here. Each gets an error that names the way out. */
#include "../input.h"

#define PICTURE "it is a picture; if it shows a text, run OCR on it first"
#define RECORDING "it is a picture, sound or video; export its text first"
#define PACKED(kind, command)                                                                      \
  "it is packed with " kind "; unpack it, as in '" command " -dc FILE | flipmark detect ... -'"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const char COMPOUND[] =
    "it is an old Word, Excel, PowerPoint or Outlook file, or one with a "
    "password; save it as .docx, .xlsx, .pptx or .eml, with no password";

static const struct {
  const char *magic;
  size_t length;
  const char *fault;
} KINDS[] = {
    {MAGIC("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), COMPOUND},
    {MAGIC("\x89PNG\r\n"), PICTURE},
    {MAGIC("\xFF\xD8\xFF"), PICTURE},
    {MAGIC("GIF87a"), PICTURE},
    {MAGIC("GIF89a"), PICTURE},
    {MAGIC("II*\0"), PICTURE},
    {MAGIC("MM\0*"), PICTURE},
    {MAGIC("\x1A\x45\xDF\xA3"), RECORDING},
    {MAGIC("OggS\0"), RECORDING},
    {MAGIC("\xFD"
           "7zXZ\0"),
     PACKED("xz", "xz")},
    {MAGIC("\x04\x22\x4D\x18"), PACKED("LZ4", "lz4")},
    {MAGIC("7z\xBC\xAF\x27\x1C"), "it is a 7-Zip archive; unpack it, or make a zip of it"},
    {MAGIC("Rar!\x1A\x07"), "it is a RAR archive; unpack it, or make a zip of it"},
    {MAGIC("!BDN"), "it is an Outlook mailbox; export it as mbox, as readpst does"},
    {MAGIC("SQLite format 3\0"), "it is a database; export its texts as CSV or JSON Lines"},
    {MAGIC("%!PS-Adobe"), "it is PostScript; make a PDF of it, as ps2pdf does"},
    {MAGIC("-----BEGIN PGP MESSAGE-----"), HAS_PASSWORD},
    {MAGIC("-----BEGIN AGE ENCRYPTED FILE-----"), HAS_PASSWORD},
    {MAGIC("age-encryption.org/v1\n"), HAS_PASSWORD},
};

static bool has_at(const input *in, size_t offset, const char *word) {
  return in->stream->available > offset && starts_with(in->stream->next + offset, word);
}

static const char *fault_of(const input *in) {
  const byte_stream *stream = in->stream;
  for (size_t i = 0; i < ELEMENTS(KINDS); i++)
    if (has_magic(in, KINDS[i].magic, KINDS[i].length)) return KINDS[i].fault;
  if (has_at(in, 0, "BZh") && has_at(in, 4, "1AY&SY")) return PACKED("bzip2", "bzip2");
  if (has_at(in, 4, "ftyp") && !*stream->next) return RECORDING;
  if (has_at(in, 0, "RIFF") && strlen(stream->next) < stream->available) return RECORDING;
  if (has_at(in, 0, "<?xml") &&
      find_word(stream->next, least(stream->available, 512), "<?mso-application"))
    return "it is Office's flat XML; save it as .docx or .xlsx";
  if (!stream->available && !stream->problem &&
      has_extension(in->name, "docx xlsx pptx odt ods odp epub pdf rtf zip tar gz tgz zst parquet"))
    return "it is empty; get a whole copy";
  return NULL;
}

static bid bid_unreadable(input *in) { return fault_of(in) ? BID_MAGIC : NO_BID; }

/* Office keeps a file that has a password in the old container, under this name. */
static bool names_encryption(const byte_stream *stream) {
  static const char name[] = "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e";
  for (size_t at = 0; at + sizeof name <= stream->available; at += 128)
    if (!memcmp(stream->next + at, name, sizeof name)) return true;
  return false;
}

static bool refuse(input *in) {
  const char *fault = fault_of(in);
  return deliver_fault(in,
                       fault == COMPOUND && names_encryption(in->stream) ? HAS_PASSWORD : fault);
}

const format unreadable_format = {
    .bid = bid_unreadable, .read = refuse, .in_caller = true, .outranks_option = true};
