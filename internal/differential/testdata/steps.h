#pragma once

enum outcome { PASSED, FAILED, SKIPPED };

// Takes a line of steps, up to the first that fails or skips.
enum outcome act(const char *steps);
