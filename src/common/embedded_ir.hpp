// Names in the IR that the plugin embeds and the compiler reads.
#pragma once

namespace ferry::embedded_ir {

/// Sections of a linked file, for tools: each `listed_kernel`, and a pointer to each `embedded_exports`.
inline constexpr const char *kernels_section = "ferry_kernels", *exports_section = "ferry_exports";

/// The entry function of a stage's module.
inline constexpr const char* stage_function = "ferry.stage";

/// Named metadata: the target features that the file was built with.
inline constexpr const char* features_metadata = "ferry.features";

/// `ferry.export.K` is the body of exported function K.
inline constexpr const char* export_prefix = "ferry.export.";

/// `ferry.host.K.NAME` stands for the host's symbol NAME, whose address is entry K of the module's table.
inline constexpr const char* host_prefix = "ferry.host.";

/// `void (i1 idles)`, called at the start of each loop body: a place from which an item can unwind. `idles`
/// marks an empty endless loop, which C++ does not let a compiler remove.
inline constexpr const char* unwind_point = "ferry.unwind_point";

/// On a body: K of the host symbol that is the same function, so that calls through a pointer inline too.
inline constexpr const char* address_attribute = "ferry-address";

/// On `operator[]`, `front` or `back` of a standard container: "ACCESS FORM OFFSET NUMBER".
/// ACCESS is `index` or `end`. FORM tells how to find the length from the members at OFFSET:
///   fixed    NUMBER elements
///   counted  a pointer, then the length
///   range    two pointers, with elements of NUMBER bytes
///   bits     two pairs of a pointer and a bit position
inline constexpr const char* container_attribute = "ferry-container";

} // namespace ferry::embedded_ir
