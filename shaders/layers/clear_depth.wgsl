// Clears the depth within a viewport, which a render pass cannot do by itself.

#import gpu/fullscreen

@fragment
fn fragment() {}
