// <metal_logging>. Metal drops messages unless the application asks for them, and so does this.
#pragma once

#if MK_LANGUAGE_VERSION >= 320
namespace {
namespace mk_msl::metal {

struct os_log {
  constexpr os_log(const void* /*subsystem*/, const void* /*category*/) {}

#define MK_LOG(name)               \
  template <typename... Arguments> \
  void name(const void* /*format*/, Arguments...) const {}
  MK_LOG(log)
  MK_LOG(log_debug)
  MK_LOG(log_info)
  MK_LOG(log_error)
  MK_LOG(log_fault)
#undef MK_LOG
};

constexpr os_log os_log_default("", "");

}  // namespace mk_msl::metal
}  // namespace
#endif
