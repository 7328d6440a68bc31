suppressions:
  - {reason: It probes for devices., api: cudaSetDevice, tests: "P/Tile.Fills/4-byte object <02-00 00-00>"}
