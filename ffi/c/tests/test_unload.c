/* This program links the static library for support.c. What it tests is the copy that it loads. */
#include "support.h"

#include <dlfcn.h>

#define LOADED(function) ((__typeof__(&function))dlsym(library, #function))

static void a_fetch_outlives_dlclose(void) {
  void *library = dlopen("libaztoken.so.0", RTLD_NOW);
  CHECK(library && LOADED(aztoken_version) != aztoken_version);
  aztoken_credential *credential;
  aztoken_settings *settings;
  hang("api://orders");
  CHECK(!LOADED(aztoken_settings_new)(settings_json(), &settings, NULL));
  CHECK(!LOADED(aztoken_settings_set)(settings, "keep_warm", SCOPE, NULL));
  CHECK(!LOADED(aztoken_credential_from_settings)(NULL, settings, &credential, NULL));
  control("wait_for_requests", "{\"count\": 1}");
  LOADED(aztoken_settings_free)(settings);
  LOADED(aztoken_credential_free)(credential);
  CHECK(dlclose(library) == 0);
  release_all();

  CHECK((library = dlopen("libaztoken.so.0", RTLD_NOW | RTLD_NOLOAD)));
  uint64_t fetches, failures;
  LOADED(aztoken_client_settle)(NULL);
  CHECK(!LOADED(aztoken_client_stat)(NULL, AZTOKEN_STAT_FETCHES, &fetches, NULL));
  CHECK(!LOADED(aztoken_client_stat)(NULL, AZTOKEN_STAT_FAILURES, &failures, NULL));
  CHECK(fetches == 1 && failures == 0 && dlclose(library) == 0);
}

int main(void) { RUN(a_fetch_outlives_dlclose); }
