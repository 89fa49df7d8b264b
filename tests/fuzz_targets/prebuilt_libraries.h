// Goes before every source of the sanitize preset. Abseil and Protobuf lay out and poison their containers
// differently when they see AddressSanitizer, and their prebuilt halves did not see it.
#pragma once

#if __has_include(<absl/base/config.h>)
#include <absl/base/config.h>
#endif

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_LEAK_SANITIZER
