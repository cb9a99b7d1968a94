# Builds TARGET's sources with the plugin, and again whenever the plugin changes.
function(ferry_use_plugin target)
  target_link_libraries(${target} PRIVATE Ferry::ferry)
  get_target_property(sources ${target} SOURCES)
  set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS "${FERRY_PREFIX}/lib/libferry-plugin.so")
endfunction()
