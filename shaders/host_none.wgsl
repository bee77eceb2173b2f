// In place of a host's surface function.

fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface {
    return surface;
}
