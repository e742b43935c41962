#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "connectors/spool/spooled_source.h"

namespace penstock {

struct SyslogConfig {
  std::string place;  // For people.
  std::string address;
  uint16_t port = 0;
  bool udp = true;
  bool tcp = true;
  size_t max_message_size = 0;
  size_t max_connections = 0;
};

// Each message's key is its sender's address.
std::unique_ptr<Receiver> make_syslog_receiver(SyslogConfig config);

}  // namespace penstock
