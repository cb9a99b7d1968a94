// What the plugin's AST half tells its IR half. An annotation stays with its function, where a table keyed by
// mangled name would not: the two halves number lambdas differently.
#pragma once

namespace ferry::plugin {

/// Put on stage templates by Ferry's headers.
inline constexpr const char* stage_annotation = "ferry.stage";

/// Followed by the callable's file:line, then a line per capture: "KIND PARENT OFFSET SIZE COUNT LAMBDA
/// NAME".
inline constexpr const char* captures_annotation = "ferry.captures ";

/// Followed by such lines for the global whose address is the annotation's argument.
inline constexpr const char* global_annotation = "ferry.global ";

/// Followed by the value of `embedded_ir::container_attribute`.
inline constexpr const char* container_annotation = "ferry.container ";

} // namespace ferry::plugin
