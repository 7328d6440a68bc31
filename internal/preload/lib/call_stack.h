// The calling thread's stack, innermost first: a line for each native frame outside this library, and then one for
// each frame of Python. Fields are separated by tabs.
//
//   native  ADDRESS  MODULE          the address is in hex, as the module's own file has it
//   python  LINE  FUNCTION  FILE
#pragma once

#include <stdio.h>

// It takes Python's global lock, so the caller must hold none of ours.
void call_stack_write(FILE *out);
