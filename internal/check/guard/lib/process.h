// The life of the process: loading, forking, and the last check at exit.
#pragma once

// Arranges the check at exit.
void process_uses_gpu(void);
