// A host's surface function takes the place of this file.

#import shading/host_interface

fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface {
    return surface;
}
