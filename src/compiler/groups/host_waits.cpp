#include "compiler/groups/host_waits.hpp"

#include "compiler/groups/stretches.hpp"
#include "compiler/passes/frames.hpp"
#include "compiler/passes/safepoints.hpp"

namespace ferry::compiler {

void wait_in_host_code(kernel& k, Function& continuation, int sign) {
  if (none_of(continuation, has_meeting)) return;
  auto* dispatch = cast<SwitchInst>(continuation.front().getTerminator());
  // The continuation of a safepoint has no unwind points, and holds nothing that needs them.
  for (CallBase* call : all_of_type<CallBase>(continuation))
    if (sign > 0 ? call->hasFnAttr(after_meeting_attribute) : is_meeting(*call))
      leave_if_stopped(sign > 0 ? *call : *call->getNextNode());

  const SmallVector<stretch> stretches = find_stretches(continuation);
  keep_across_points(k, stretches, nullptr);
  for (const stretch& one : drop_begin(stretches)) {
    IRBuilder<> build(one.call);
    ConstantInt* number =
        ConstantInt::getSigned(build.getInt32Ty(), sign * (detail::first_wait + int(one.point)));
    build.CreateStore(number, frame_field(k, build, 0, resume_number_size));
    build.CreateRetVoid();
    one.call->getNextNode()->eraseFromParent();
    one.call->eraseFromParent();
    dispatch->addCase(number, one.start);
  }
  for (AllocaInst* variable : all_of_type<AllocaInst>(continuation))
    if (variable->isStaticAlloca()) pin_in_frame(k, *variable, add_field(k, *variable));
}

} // namespace ferry::compiler
