/* Names of io_uring opcodes and KVM exit reasons. An unknown one is shown by number. */
#pragma once

#include "base/terminal.h"

struct short_text io_uring_op_label(uint32_t opcode);
struct short_text kvm_exit_label(uint32_t reason);
