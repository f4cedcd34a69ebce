#pragma once

#include "binding/js.h"
#include "binding/process_state.h"

// The addon's functions, a file a subject. src/addon/types.ts is their contract.
namespace headrace::binding {

void export_operators(Napi::Object exports);
void export_pipelines(Napi::Object exports);
void export_runs(Napi::Object exports);
void export_leases(Napi::Object exports);
void export_memory(Napi::Object exports);
void export_sockets(Napi::Object exports);
void export_mappings(Napi::Object exports);
void export_storage(Napi::Object exports);
void export_folders(Napi::Object exports);
void export_json(Napi::Object exports);
void export_video(Napi::Object exports);
void export_live(Napi::Object exports);

// Those that the calling thread has opened.
void close_own_media();

// The arguments of `resize`, checked as a node's are; none if `given` is undefined.
std::vector<GivenArg> resize_arguments_of(Napi::Value given);

std::map<std::string, NodeArgument> arguments_of(Napi::Value args);
Constant constant_of(Napi::Value value);

// From the number of a mapping, or a list of spans.
std::shared_ptr<Mapping> destination_of(Napi::Value given);

// Lends the first `bytes` of a buffer to JavaScript, until `releaseLease`.
Napi::Value lease_to_js(Napi::Env env, Buffer buffer, size_t bytes, std::shared_ptr<Caller> caller, std::string purpose,
                        Shares::Claim claim = {});

// Throws the answer's error, if it has one.
void check_answer(Napi::Env env, const Answer& answer);

std::optional<Clock::duration> duration_of(Napi::Value milliseconds);

}  // namespace headrace::binding
