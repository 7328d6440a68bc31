package worker

import "testing"

func TestStacksKeepOnlyNamedFrames(t *testing.T) {
	const output = `[New LWP 9898]
Thread 1 "hung_test" stopped.

Thread 1 (Thread 0x7f5d5d094000 (LWP 9897) "hung_test"):
#5  0x00007f5d570ee91d in ?? () from /usr/local/nvidia/lib64/libcuda.so.1
#8  0x000055e11d85e6f5 in cudaDeviceSynchronize ()
#10 0x000055e11d7ca7a3 in handshake_with(int) ()
`
	const want = `Thread 1 (Thread 0x7f5d5d094000 (LWP 9897) "hung_test"):
#8  cudaDeviceSynchronize ()
#10 handshake_with(int) ()`
	if got := stacksIn(output); got != want {
		t.Errorf("got:\n%s", got)
	}
}
