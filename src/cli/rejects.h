#pragma once

#include <string>

#include "cli/arguments.h"
#include "rejects/replay.h"

// `penstock rejects`.
namespace penstock::cli {

void list_rejects(const RejectsArguments& arguments);
void show_rejects(const RejectsArguments& arguments);

rejects::ReplayRequest requested_replay(const RejectsArguments& arguments);
// What is about to be replayed, and what is not.
std::string describe_replay(const rejects::Replay& replay);

}  // namespace penstock::cli
