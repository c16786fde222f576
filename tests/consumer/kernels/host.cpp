[[maybe_unused]] static int host_only() { return 1; }
