/* MIME, by POCO's readers of headers, multiparts and transfer encodings. Its MailMessage gives
 * up on a whole message at its first fault. */
#include "parsers.h"

#include <Poco/Base64Decoder.h>
#include <Poco/MemoryStream.h>
#include <Poco/Net/MessageHeader.h>
#include <Poco/Net/MultipartReader.h>
#include <Poco/Net/QuotedPrintableDecoder.h>
#include <Poco/StreamCopier.h>
#include <Poco/String.h>
#include <Poco/URI.h>
#include <Poco/Version.h>
#include <sstream>

using Poco::Net::MessageHeader;
using Poco::Net::NameValueCollection;

namespace {

struct header_field {
  std::string value;
  NameValueCollection parameters;

  header_field(const MessageHeader &header, const char *name, const std::string &otherwise = "") {
    MessageHeader::splitParameters(header.get(name, otherwise), value, parameters);
    Poco::toLowerInPlace(value);
  }

  std::string operator[](const std::string &name) const {
    return parameters.has(name) ? parameters.get(name) : "";
  }

  /* It may be in pieces, and escaped as in a URL (RFC 2231). */
  std::string long_parameter(const std::string &name) const {
    std::string escaped = (*this)[name + "*"], plain;
    for (int i = 0; i < 100; i++) {
      escaped += (*this)[name + "*" + std::to_string(i) + "*"];
      plain += (*this)[name + "*" + std::to_string(i)];
    }
    try {
      Poco::URI::decode(escaped.substr(escaped.rfind('\'') + 1), plain);
      return plain.empty() ? MessageHeader::decodeWord((*this)[name]) : plain;
    } catch (const Poco::Exception &) {
      return (*this)[name];
    }
  }
};

void lift_limits(MessageHeader &header) {
  header.setFieldLimit(0);
#if POCO_VERSION >= 0x010D0000
  header.setValueLengthLimit(1 << 20);
  header.setAutoDecode(false);
#endif
}

std::string rest_of(std::istream &in) {
  std::string bytes;
  in.exceptions(std::ios::badbit);
  Poco::StreamCopier::copyToString(in, bytes);
  return bytes;
}

bool is_hex(char byte) { return std::isxdigit(static_cast<unsigned char>(byte)); }

/* POCO's decoder gives up at an = that starts no escape, and knows only CRLF as a soft break. */
std::string with_strict_escapes(const std::string &text) {
  std::string strict;
  for (size_t at = 0; at < text.size(); at++) {
    if (text[at] != '=' || (is_hex(text[at + 1]) && is_hex(text[at + 2]))) {
      strict += text[at];
      continue;
    }
    size_t end = text.find_first_not_of(" \t\r", at + 1);
    if (end == std::string::npos) break;
    if (text[end] == '\n')
      at = end;
    else
      strict += "=3D";
  }
  return strict;
}

std::string decoded(const std::string &body, const std::string &transfer) {
  if (transfer != "base64" && transfer != "quoted-printable") return body;
  std::istringstream in(transfer == "base64" ? body : with_strict_escapes(body));
  if (transfer == "base64") {
    size_t digits = body.size() -
                    std::count_if(body.begin(), body.end(), [](char byte) { return byte <= ' '; });
    if (digits % 4) throw Poco::DataFormatException();
    Poco::Base64Decoder decoder(in);
    return rest_of(decoder);
  }
  Poco::Net::QuotedPrintableDecoder decoder(in);
  return rest_of(decoder);
}

struct mail_walk {
  mail_visitor *visit;
  void *context;
  const char *fault;

  void read_parts(const std::string &body, const header_field &type, unsigned depth) {
    std::string boundary = type["boundary"];
    if (body.find("--" + boundary + "--") == std::string::npos) fault = CUT_OFF;
    Poco::MemoryInputStream in(body.data(), static_cast<std::streamsize>(body.size()));
    Poco::Net::MultipartReader parts(in, boundary);
    while (parts.hasNextPart()) {
      MessageHeader header;
      lift_limits(header);
      parts.nextPart(header);
      read_part(header, rest_of(parts.stream()),
                type.value == "multipart/digest" ? "message/rfc822" : "text/plain", depth + 1);
    }
  }

  void read_leaf(const MessageHeader &header, const std::string &body, const header_field &type) {
    header_field disposition(header, "Content-Disposition");
    std::string name = disposition.long_parameter("filename");
    if (name.empty()) name = type.long_parameter("name");
    std::string bytes = decoded(body, header_field(header, "Content-Transfer-Encoding").value),
                charset = type["charset"], format = type["format"], delsp = type["delsp"],
                id = header_field(header, "Content-ID").value;
    mail_part part{type.value.find('/') == std::string::npos ? "text/plain" : type.value.c_str(),
                   charset.c_str(),
                   format.c_str(),
                   delsp.c_str(),
                   name.c_str(),
                   disposition.value.c_str(),
                   id.c_str(),
                   bytes.c_str(),
                   bytes.size()};
    visit(context, &part);
  }

  /* One bad part does not cost the others. */
  void read_part(const MessageHeader &header, const std::string &body, const char *usual,
                 unsigned depth) {
    try {
      header_field type(header, "Content-Type", usual);
      if (depth > MOST_DEPTH)
        fault = TOO_DEEP;
      else if (type.value.rfind("multipart/", 0) == 0)
        read_parts(body, type, depth);
      else
        read_leaf(header, body, type);
    } catch (const Poco::Exception &) {
      if (!fault) fault = DAMAGED_FILE;
    }
  }
};

} // namespace

const char *read_with_poco(const char *message, size_t length, mail_visitor *visit, void *context) {
  mail_walk walk{visit, context, nullptr};
  try {
    Poco::MemoryInputStream in(message, static_cast<std::streamsize>(length));
    MessageHeader header;
    lift_limits(header);
    header.read(in);
    if (in.peek() == '\r') in.get();
    if (in.peek() == '\n') in.get();
    walk.read_part(header, rest_of(in), "text/plain", 0);
  } catch (const std::bad_alloc &) {
    return NO_MEMORY;
  } catch (const std::exception &) {
    return DAMAGED_FILE;
  }
  return walk.fault;
}
