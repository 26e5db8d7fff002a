// A match function is a struct with these members, given to MATCHWRIGHT_FUNCTION in one file:
//
//     void describe(matchwright::Parameters& parameters);
//     void run(const matchwright::Input& input, matchwright::Output& output) const;
//
// What it prints goes to the run's log. The clocks have the round's time, and std::random_device
// has its seed. matchwright::fail, a failed assert and any throw end the run with their message.
#pragma once

#include "input.hpp"
#include "output.hpp"

#define MATCHWRIGHT_FUNCTION(Function)                                                       \
  MATCHWRIGHT_PARAMETERS("matching", Function)                                               \
  MATCHWRIGHT_EXPORT("matching", "run")                                                      \
  const void* matchwright_run(matchwright::wire::Handle in, matchwright::wire::Handle out) { \
    return matchwright::wire::run<Function>(in, out);                                        \
  }

namespace matchwright::wire {

template <class Function>
const void* run(Handle in, Handle out) {
  return answer<Function>(text(ask<List<char>>(input::parameters, in)), [=](Function& function) {
    Output decided;
    function.run(Input(in), decided);
    send(decided, ask<List<Row>>(input::asked_about, in), out);
    return Rows{};
  });
}

}  // namespace matchwright::wire
