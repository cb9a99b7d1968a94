#pragma once

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace ferry::plugin {

struct extracted {
  std::string bitcode;
  std::vector<llvm::Constant*> symbols; ///< what each `ferry.host.K` in the bitcode stands for
};

struct root {
  llvm::Function* function;
  std::string name;
};

/// Whether the function's IR means the same when it is compiled later, for another CPU.
/// `features` are the file's own target features.
bool is_portable(const llvm::Function& function, llvm::StringRef features);

/// Makes the functions that name a thread-local variable as if it had one address, as its initializer does,
/// not portable.
void keep_thread_local_code_on_host(llvm::Module& host);

/// Copies `roots` and all that they call into a module of their own, in time proportional to the copy.
extracted extract(llvm::Module& host, llvm::ArrayRef<root> roots, llvm::StringRef features);

} // namespace ferry::plugin
