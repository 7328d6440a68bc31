suites:
  tree: {paths: tree, matrix: {MODE: [a, b]}}
