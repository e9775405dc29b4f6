/* Names of io_uring opcodes and KVM exit reasons. An unknown one is shown by number. */
#pragma once

#include "base/phrase.h"
#include "base/terminal.h"
#include "model/trace.h"

struct short_text io_uring_op_label(uint32_t opcode);
struct short_text kvm_exit_label(uint32_t reason);
/* A call's name, with its ABI where that is not the trace's own. */
struct phrase row_label(const struct trace *trace, const struct syscall_row *row);
