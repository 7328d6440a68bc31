# The recipe's compiler, and the oldest glibc that its package runs on.
c_compiler: [gcc]
c_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
