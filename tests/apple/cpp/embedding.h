// embedding.mm is compiled twice, with ARC and without, and both are linked into one program.
#pragma once

#include <string>

struct Embedding {
  const unsigned char* metallib;
  /// Each makes a library through the generated header and looks up one of its kernels. The result
  /// is "found", or the error's description.
  std::string (*from_metallib)();
  std::string (*from_source)();
};

extern const Embedding kWithArc;
extern const Embedding kWithoutArc;
