// The generated header's createLibrary. The fixture finds a missing release, and the stand-in one
// too many.
#include "embedding.h"

#include "fixture.h"

namespace {

class Header : public StandInTest, public testing::WithParamInterface<const Embedding*> {};
INSTANTIATE_TEST_SUITE_P(Arc, Header, testing::Values(&kWithArc, &kWithoutArc),
                         [](const auto& info) { return info.index == 0 ? "With" : "Without"; });

TEST_P(Header, LoadsTheMetallib) {
  EXPECT_EQ(GetParam()->from_metallib(), "found");
  EXPECT_EQ(counters.metallibs, 1);
}

TEST_P(Header, CompilesTheSourceOfABuildWithNoToolchain) {
  EXPECT_EQ(GetParam()->from_source(), "found");
  EXPECT_EQ(counters.sources, 1);
}

TEST_P(Header, PassesOnARefusal) {
  settings.refuse_metallib = 1;
  EXPECT_TRUE(says(GetParam()->from_metallib(), "not supported"));
}

TEST_P(Header, SharesItsBytesWithTheBundle) {
  EXPECT_EQ(GetParam()->metallib, mk_bundle_probes.metallib.data);
}

}  // namespace
