#include "commands.h"

const command *const COMMANDS[] = {&keygen_command,
                                   &generate_command,
                                   &wrap_command,
                                   &detect_command,
                                   &calibrate_command,
                                   &tag_command,
                                   &import_command,
                                   &serve_command,
                                   &verify_command,
                                   &audit_command,
                                   NULL};
