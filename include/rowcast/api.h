#pragma once

// Marks the entry points; everything else is hidden from the shared library.
#define ROWCAST_API __attribute__((visibility("default")))
