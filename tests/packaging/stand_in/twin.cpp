#include "stand_in.h"

extern "C" const MkBundle mk_bundle_twin;

namespace {

[[gnu::constructor]] void start_up() { stand_in::add_bundle(mk_bundle_twin); }

}  // namespace
