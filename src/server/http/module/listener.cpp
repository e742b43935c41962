#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 512
#include <httplib.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <ranges>
#include <thread>

#include "server/http/http.h"

namespace penstock::server {
namespace {

// Each open connection holds a thread.
constexpr size_t idle_threads = 2;
constexpr size_t most_threads = 256;
constexpr size_t most_waiting = 1024;

Request translate(const httplib::Request& from) {
  Request request{.method = from.method == "HEAD" ? "GET" : from.method, .remote_address = from.remote_addr};
  const std::string path = from.target.substr(0, from.target.find('?'));
  for (const auto segment : path | std::views::split('/') | std::views::drop(1))
    request.path.push_back(httplib::decode_path_component({segment.begin(), segment.end()}));
  request.query.insert(from.params.begin(), from.params.end());
  for (const auto& [name, value] : from.headers)
    request.headers.emplace(httplib::detail::case_ignore::to_lower(name), value);
  return request;
}

void translate(Response from, httplib::Response& to) {
  to.status = from.status;
  for (const auto& [name, value] : from.headers) to.set_header(name, value);
  if (!from.stream) {
    if (!from.content_type.empty()) to.set_content(std::move(from.body), from.content_type);
    return;
  }
  to.set_chunked_content_provider(from.content_type, [next = std::move(from.stream)](size_t, httplib::DataSink& sink) {
    try {
      const std::string piece = next();
      if (piece.empty()) sink.done();
      return piece.empty() || sink.write(piece.data(), piece.size());
    } catch (const std::exception&) {
      return false;
    }
  });
}

class HttpListener final : public Listener {
 public:
  explicit HttpListener(const ListenOptions& options)
      : server_(options.certificate_file.empty() ? std::make_unique<httplib::Server>()
                                                 : std::make_unique<httplib::SSLServer>(
                                                       options.certificate_file.c_str(), options.key_file.c_str())) {
    if (!server_->is_valid()) throw std::runtime_error("the certificate and its key are not a pair of PEM files");
    // By default a second server could share the port.
    server_->set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    server_->set_tcp_nodelay(true);
    server_->set_keep_alive_max_count(10'000);
    server_->set_read_timeout(std::chrono::seconds(30));
    server_->set_write_timeout(std::chrono::seconds(30));
    server_->set_payload_max_length(size_t{4} << 30);  // Each operation has its own, lower limit.
    server_->new_task_queue = [] { return new httplib::ThreadPool(idle_threads, most_threads, most_waiting); };
    errno = 0;
    port_ = options.port == 0                                   ? server_->bind_to_any_port(options.host)
            : server_->bind_to_port(options.host, options.port) ? options.port
                                                                : -1;
    if (port_ < 0) throw std::runtime_error(errno == 0 ? "there is no such address" : std::strerror(errno));
  }

  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;

  ~HttpListener() override {
    server_->stop();
    if (accepting_.joinable()) accepting_.join();
  }

  uint16_t port() const override { return static_cast<uint16_t>(port_); }

  void start(Handler handler) override {
    handler_ = std::move(handler);
    // Requests that may have a body go on to the handlers below, which alone can read one piece by piece.
    server_->set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      constexpr std::array methods_with_body = {"POST", "PUT", "PATCH", "DELETE"};
      if (std::ranges::contains(methods_with_body, request.method) && request.path.size() <= longest_path)
        return httplib::Server::HandlerResponse::Unhandled;
      answer(request, response, nullptr);
      return httplib::Server::HandlerResponse::Handled;
    });
    const auto with_body = [this](const httplib::Request& request, httplib::Response& response,
                                  const httplib::ContentReader& body) { answer(request, response, &body); };
    const std::string any_path = R"([\s\S]*)";
    server_->Post(any_path, with_body).Put(any_path, with_body).Patch(any_path, with_body).Delete(any_path, with_body);
    accepting_ = std::thread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
  }

 private:
  // A std::regex recurses for each character.
  static constexpr size_t longest_path = 1024;

  void answer(const httplib::Request& from, httplib::Response& to, const httplib::ContentReader* body) const {
    Request request = translate(from);
    const bool has_body = from.get_header_value_u64("Content-Length") > 0 || from.has_header("Transfer-Encoding");
    bool is_read = !has_body;
    request.read_body = [&](const std::function<bool(std::string_view)>& receive) {
      if (!is_read && body != nullptr && !from.is_multipart_form_data())
        is_read = (*body)([&](const char* bytes, size_t size) { return receive({bytes, size}); });
      return is_read;
    };
    translate(handler_(request), to);
    // With no length given, the library would discard what follows, the next request included, as this one's body.
    const bool has_no_length = from.method != "GET" && !has_body && !from.has_header("Content-Length");
    if (!is_read || has_no_length) to.set_header("Connection", "close");
  }

  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  Handler handler_;
  std::thread accepting_;
};

}  // namespace
}  // namespace penstock::server

penstock::server::Listener* penstock_listen(const penstock::server::ListenOptions& options, std::string& problem) {
  try {
    return new penstock::server::HttpListener(options);
  } catch (const std::exception& error) {
    problem = error.what();
    return nullptr;
  }
}
