#include "support.h"

void check(bool holds, const char *text, const char *file, int line) {
  if (!holds) {
    fprintf(stderr, "FAILED %s:%d: %s\n", file, line, text);
    _exit(1);
  }
}

bool is_outcome(aztoken_result result, aztoken_error *error, aztoken_result code,
                const char *words) {
  bool matches = result == code && (error != NULL) == (words != NULL);
  if (matches && error) {
    matches = aztoken_error_code(error) == code && strstr(aztoken_error_message(error), words) &&
              aztoken_error_hint(error)[0];
  }
  if (!matches) {
    fprintf(stderr, "got %s: %s\n", aztoken_result_name(result),
            error ? aztoken_error_message(error) : "(no error)");
  }
  aztoken_error_free(error);
  return matches;
}

static const char *after_key(const char *json, const char *key) {
  char quoted[64];
  snprintf(quoted, sizeof quoted, "\"%s\":", key);
  const char *found = json ? strstr(json, quoted) : NULL;
  CHECK(found);
  return found + strlen(quoted);
}

const char *emulator(const char *field) {
  static char value[512];
  CHECK(sscanf(after_key(getenv("EMULATOR"), field), " \"%511[^\"]", value) == 1);
  return value;
}

const char *control(const char *operation, const char *format, ...) {
  static char body[8192], reply[1 << 18];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(body, sizeof body, format, arguments);
  va_end(arguments);

  struct sockaddr_in address = {.sin_family = AF_INET};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons((uint16_t)atoi(strrchr(emulator("http_url"), ':') + 1));
  int peer = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(connect(peer, (struct sockaddr *)&address, sizeof address) == 0);
  FILE *stream = fdopen(peer, "r");
  CHECK(dprintf(peer,
                "POST /_emulator/%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                "Content-Length: %zu\r\n\r\n%s",
                operation, strlen(body), body) > 0);
  reply[fread(reply, 1, sizeof reply - 1, stream)] = 0;
  fclose(stream);
  check(strncmp(reply, "HTTP/1.1 200", 12) == 0, reply, __FILE__, __LINE__);
  return reply;
}

int request_count(void) { return atoi(after_key(control("counts", "{}"), "request_count")); }

void hang(const char *text) {
  control("add_fault", "{\"fault\": {\"kind\": \"hang\"}, \"matching\": \"%s\"}", text);
}

void release_all(void) {
  control("clear_faults", "{}");
  control("release", "{}");
}

const char *settings_json(void) {
  static char json[4096];
  const char *fields[] = {"tenant_id", "client_id", "client_secret", "ca_file"};
  const char *authority = emulator(getenv("USE_HTTPS") ? "https_url" : "http_url");
  int length = sprintf(json, "{\"proxy\": \"none\", \"authority_host\": \"%s\"", authority);
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
    length += sprintf(json + length, ", \"%s\": \"%s\"", fields[i], emulator(fields[i]));
  }
  strcpy(json + length, "}");
  return json;
}

aztoken_settings *new_settings(void) {
  aztoken_settings *settings;
  OK(aztoken_settings_new(settings_json(), &settings, &error));
  return settings;
}

aztoken_credential *new_credential(const aztoken_client_options *options, aztoken_client **client) {
  aztoken_settings *settings = new_settings();
  aztoken_client *own;
  aztoken_credential *credential;
  OK(aztoken_client_new(options, &own, &error));
  OK(aztoken_credential_from_settings(own, settings, &credential, &error));
  aztoken_settings_free(settings);
  if (client) {
    *client = own;
  } else {
    aztoken_client_free(own);
  }
  return credential;
}

aztoken_request *new_request(const char *scope) {
  aztoken_request *request;
  OK(aztoken_request_new(&scope, 1, &request, &error));
  return request;
}

aztoken_token *get_token(const aztoken_credential *credential, const char *scope) {
  aztoken_token *token;
  OK(aztoken_credential_get_token(credential, scope, &token, &error));
  return token;
}

bool is_readable(int descriptor, int timeout_millis) {
  struct pollfd watched = {.fd = descriptor, .events = POLLIN};
  return poll(&watched, 1, timeout_millis) == 1 && watched.revents == POLLIN;
}
