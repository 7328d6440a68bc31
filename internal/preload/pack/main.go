// Pack builds the preloaded library for a package. Its arguments are the package's prefix and a C compiler.
package main

import (
	"log"
	"os"

	"github.com/cordon-ci/cordon/internal/preload"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: pack PREFIX COMPILER")
	}
	if err := preload.Pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
