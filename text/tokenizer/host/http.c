/* HTTP by libcurl. It and its own libraries take longer to load than a text takes to check, so
 * they are loaded only for a download. */
#include "../host.h"
#include "../paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include <curl/curl.h>

#ifdef __APPLE__
#define CURL_FILE "libcurl.4.dylib"
#else
#define CURL_FILE "libcurl.so.4"
#endif

static struct {
  CURL *(*init)(void);
  CURLcode (*setopt)(CURL *, CURLoption, ...);
  CURLcode (*perform)(CURL *);
  CURLcode (*getinfo)(CURL *, CURLINFO, ...);
  const char *(*strerror)(CURLcode);
  void (*cleanup)(CURL *);
  bool is_loaded;
} curl;

#define FIND(name) (*(void **)&curl.name = dlsym(library, "curl_easy_" #name))

static void load(void) {
  void *library = dlopen(CURL_FOLDER "/" CURL_FILE, RTLD_LAZY);
  if (!library) library = dlopen(CURL_FILE, RTLD_LAZY);
  curl.is_loaded = library && FIND(init) && FIND(setopt) && FIND(perform) && FIND(getinfo) &&
                   FIND(strerror) && FIND(cleanup);
}

static size_t collect(char *bytes, size_t size, size_t count, void *array) {
  byte_array *whole = array;
  slice part = {(const uint8_t *)bytes, size * count};
  bool fits = whole->count + part.length <= TOKENIZER_JSON_LIMIT;
  return fits && append(whole, part) ? part.length : 0;
}

static void set_options(CURL *handle, const http_request *request, http_response *response) {
  curl.setopt(handle, CURLOPT_URL, request->url);
  curl.setopt(handle, CURLOPT_NOBODY, (long)request->head_only);
  curl.setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl.setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
  curl.setopt(handle, CURLOPT_USERAGENT, HTTP_AGENT);
  curl.setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)HTTP_PATIENCE_SECONDS);
  curl.setopt(handle, CURLOPT_LOW_SPEED_TIME,
              (long)(request->silence_seconds ? request->silence_seconds : HTTP_PATIENCE_SECONDS));
  curl.setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl.setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl.setopt(handle, CURLOPT_HEADERFUNCTION, collect);
  curl.setopt(handle, CURLOPT_HEADERDATA, &response->headers);
  curl.setopt(handle, CURLOPT_WRITEFUNCTION, collect);
  curl.setopt(handle, CURLOPT_WRITEDATA, &response->body);
  if (setting("SSL_CERT_FILE")) curl.setopt(handle, CURLOPT_CAINFO, setting("SSL_CERT_FILE"));
  if (request->json) {
    static struct curl_slist type = {(char *)"Content-Type: application/json", NULL};
    curl.setopt(handle, CURLOPT_HTTPHEADER, &type);
    curl.setopt(handle, CURLOPT_POSTFIELDS, request->json);
  }
  if (!request->token) return;
  curl.setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl.setopt(handle, CURLOPT_XOAUTH2_BEARER, request->token);
}

bool host_http(const http_request *request, http_response *response, char *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  CURL *handle = curl.is_loaded ? curl.init() : NULL;
  if (!handle) return FAILED(error, CURL_FILE " could not be loaded; install libcurl");
  set_options(handle, request, response);
  CURLcode result = curl.perform(handle);
  char *location = NULL;
  curl.getinfo(handle, CURLINFO_RESPONSE_CODE, &response->status);
  curl.getinfo(handle, CURLINFO_REDIRECT_URL, &location);
  if (location && !append(&response->location, slice_of(location))) result = CURLE_OUT_OF_MEMORY;
  curl.cleanup(handle);
  return !result || FAILED(error, "%s", curl.strerror(result));
}

bool host_wait(unsigned seconds) {
  struct timespec left = {.tv_sec = seconds};
  while (nanosleep(&left, &left) && errno == EINTR) continue;
  return true;
}
