#include "paths.h"

#include <stdbool.h>
#include <stdlib.h>

const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

path_name expand_home(const char *base, const char *inside) {
  bool at_home = base[0] == '~' && (!base[1] || base[1] == '/');
  const char *home = at_home ? setting("HOME") : "";
  path_name path = {""};
  if (home && *base)
    FORMAT_PATH(path.text, "%s%s%s%s", home, base + at_home, *inside ? "/" : "", inside);
  return path;
}

path_name in_cache_home(const char *inside) {
  const char *chosen = setting("XDG_CACHE_HOME");
  return expand_home(chosen ? chosen : "~/.cache", inside);
}
