# shellcheck shell=bash
# How code is built and run under AddressSanitizer and UndefinedBehaviorSanitizer.

sanitizer_flags=(-Og -g1 -Dalways_inline=unused '-fsanitize=address,undefined' -fno-sanitize-recover=all)
# The same checks as calls and traps, which compile faster. A trap prints its stack.
sanitizer_flags+=(--param=asan-instrumentation-with-call-threshold=0 -fsanitize-undefined-trap-on-error)

export OMP_PROC_BIND=false OMP_WAIT_POLICY=passive TESSERA_TRIALS=${TESSERA_TRIALS:-10}
# The reader must report a failed allocation, which the sanitizer would otherwise stop at.
export ASAN_OPTIONS=allocator_may_return_null=1:handle_sigill=1
