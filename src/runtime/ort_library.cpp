#include "runtime/ort_library.h"

#include <dlfcn.h>

#include <charconv>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "fail.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

/// The API only ever grows, so asking for the oldest that has all we call admits the most libraries.
/// Release 1.N brought version N.
constexpr uint32_t kApiVersion = 10;

/// A bare name is looked for on the library path, unless such a file is here.
fs::path as_library_path(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) ? fs::absolute(path) : path;
}

/// The loader looks for a bare name along the program's run path first, which leads to a package's own copy.
std::vector<fs::path> installed_places() {
#ifdef __APPLE__
  return {"libonnxruntime.1.dylib", "@loader_path/../lib/libonnxruntime.1.dylib"};
#else
  return {"libonnxruntime.so.1", "$ORIGIN/../lib/libonnxruntime.so.1"};
#endif
}

/// It is never closed: the runtime has static state that outlives its sessions.
void* open_library(const fs::path& named) {
  // The runtime reads this as it loads, and otherwise creates an uploader and a device identifier.
  ::setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/1);
  std::string first_failure;
  for (const fs::path& place : named.empty() ? installed_places() : std::vector{as_library_path(named)}) {
    if (void* handle = ::dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    if (first_failure.empty()) first_failure = ::dlerror();
  }
  fail(ErrorKind::kEnvironment, "cannot load ONNX Runtime: {}. Name a libonnxruntime.so with --ort-library",
       first_failure);
}

const OrtApiBase& find_entry(const fs::path& named) {
  const auto entry =
      reinterpret_cast<decltype(&OrtGetApiBase)>(::dlsym(open_library(named), "OrtGetApiBase"));
  if (!entry) {
    fail(ErrorKind::kEnvironment, "'{}' is not ONNX Runtime. Name a libonnxruntime.so with --ort-library",
         named.string());
  }
  return *entry();
}

/// Asked for a version that it lacks, the runtime would print.
bool is_too_old(const std::string& version) {
  if (!version.starts_with("1.")) return version.starts_with("0.");
  uint32_t minor = 0;
  std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  return minor < kApiVersion;
}

void drop_log_message(void* /*context*/, OrtLoggingLevel /*level*/, const char* /*category*/,
                      const char* /*logger*/, const char* /*place*/, const char* /*message*/) {}

}  // namespace

OrtLibrary::OrtLibrary(const RuntimeOptions& options) {
  const OrtApiBase& entry = find_entry(options.library);
  version_ = entry.GetVersionString();
  if (!is_too_old(version_)) api_ = entry.GetApi(kApiVersion);
  if (!api_) {
    fail(ErrorKind::kEnvironment, "ONNX Runtime {} is too old. Name 1.{} or later with --ort-library",
         version_, kApiVersion);
  }
  environment_ = make(api_->ReleaseEnv, &OrtApi::CreateEnvWithCustomLogger, drop_log_message, nullptr,
                      ORT_LOGGING_LEVEL_FATAL, "onnx-rewrite");
  call(&OrtApi::DisableTelemetryEvents, environment());
  set_session_options();
  for (const fs::path& path : options.custom_ops) register_custom_ops(path);
}

void OrtLibrary::check(OrtStatus* status) const {
  if (!status) return;
  const OrtOwned<OrtStatus> owned(status, api_->ReleaseStatus);
  std::string message = api_->GetErrorMessage(status);
  message.erase(message.find_last_not_of(". \n") + 1);  // It becomes part of a sentence.
  for (char& letter : message) letter = letter == '\n' ? ' ' : letter;
  throw RuntimeFailure(message);
}

void OrtLibrary::set_session_options() {
  session_options_ = make(api_->ReleaseSessionOptions, &OrtApi::CreateSessionOptions);
  OrtSessionOptions* options = session_options_.get();
  call(&OrtApi::SetSessionGraphOptimizationLevel, options, ORT_DISABLE_ALL);
  call(&OrtApi::AddSessionConfigEntry, options, "session.disable_prepacking", "1");
  // The order of a sum then does not depend on the machine, and no foreign thread takes our signals.
  call(&OrtApi::SetIntraOpNumThreads, options, 1);
  call(&OrtApi::DisableCpuMemArena, options);
  call(&OrtApi::DisableMemPattern, options);
}

void OrtLibrary::register_custom_ops(const fs::path& path) {
  try {
    get<void*>(&OrtApi::RegisterCustomOpsLibrary, session_options_.get(), as_library_path(path).c_str());
  } catch (const RuntimeFailure& failure) {
    fail(ErrorKind::kEnvironment,
         "cannot load the custom operators in '{}': {}. Name a library that exports RegisterCustomOps",
         path.string(), failure.what());
  }
}

bool is_crash_signal(int number) {
  return number == SIGABRT || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGSEGV;
}

bool is_runtime_at_work() { return OrtLibrary::calls_under_way > 0; }

Runtime::Runtime(const RuntimeOptions& options) : library_(std::make_shared<OrtLibrary>(options)) {}

const std::string& Runtime::version() const { return library_->version(); }

}  // namespace onnx_rewrite
