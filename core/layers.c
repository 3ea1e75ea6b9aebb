#include "layers.h"
#include "base.h"

void flipmark_layer_set_error(const char *message) { fm_set_error("%s", message); }
