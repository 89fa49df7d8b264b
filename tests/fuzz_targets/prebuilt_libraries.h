// Goes before every source of the sanitize preset. Abseil and Protobuf lay out and poison their containers
// differently when they see AddressSanitizer, and their prebuilt halves did not see it.
#pragma once

#include <absl/base/config.h>

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_LEAK_SANITIZER
