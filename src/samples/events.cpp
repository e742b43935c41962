#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "samples/generator.h"

// The samples that are streams of JSON events.
namespace penstock::samples {
namespace {

using namespace std::string_view_literals;

// With no rate, ten calls a second, up to half a second out of order. A fraudulent call repeats the SIM card of one
// made two to four seconds earlier, through another switch.
class Calls final : public Generator {
 public:
  explicit Calls(const SampleOptions& options) : Generator(options) {
    const double rate = options.rate > 0 ? options.rate : 10;
    nearest_ = static_cast<int64_t>(std::ceil(2 * rate));
    farthest_ = std::max(nearest_, static_cast<int64_t>(4 * rate));
    recent_.resize(static_cast<size_t>(farthest_) + 1);
  }

  void write(int64_t index, Line& line) override {
    const int64_t subscriber = any_subscriber();
    Caller caller{subscriber, subscriber % std::ssize(switches)};
    const int64_t copied = index - random_.between(nearest_, farthest_);
    if (random_.chance(options_.fraud_share) && copied >= 0) {
      caller = recent(copied);
      caller.exchange = (caller.exchange + random_.between(1, std::ssize(switches) - 1)) % std::ssize(switches);
      // When calls are rare, a fraudulent one comes before its turn.
      if (farthest_ == 1) due_ = std::min(due_, last_due_ + 4 * one_second);
    }
    last_due_ = due_;
    recent(index) = caller;
    const int64_t called = any_subscriber();
    line << R"({"CallRecTime":")" << IsoTime{event_time(index, one_second / 10, one_second / 2)};
    line << R"(","SwitchNum":")" << switches[static_cast<size_t>(caller.exchange)];
    line << R"(","CallingNum":")" << phone_number(subscriber) << R"(","CallingIMSI":")" << imsi(caller.sim);
    line << R"(","CalledNum":")" << phone_number(called) << R"(","CalledIMSI":")" << imsi(called);
    line << R"(","CallPeriod":)" << random_.skewed(1, 900);
    line << R"(,"ServiceType":")" << random_.pick_skewed(services) << R"("})";
  }

 private:
  struct Caller {
    int64_t sim;
    int64_t exchange;
  };

  static constexpr std::array switches = {"Australia"sv, "Brazil"sv, "China"sv, "Germany"sv, "UK"sv, "US"sv};
  static constexpr std::array services = {"voice"sv, "video"sv, "conference"sv};

  // Each begins with zeros, and 001-01 is the network code kept for tests.
  static Digits phone_number(int64_t subscriber) { return {subscriber * 7919 % 1'000'000'000, 10}; }
  static Digits imsi(int64_t subscriber) { return {1'010'000'000'000 + subscriber, 15}; }

  int64_t any_subscriber() { return random_.between(1, 50'000'000); }
  Caller& recent(int64_t index) { return recent_[static_cast<size_t>(index) % recent_.size()]; }

  int64_t nearest_;  // How many calls back a copied one is.
  int64_t farthest_;
  std::vector<Caller> recent_;
  Time last_due_ = 0;
};

// Cars entering a toll road. A licence plate always belongs to the same car.
class Tolls final : public Generator {
 public:
  using Generator::Generator;

  void write(int64_t index, Line& line) override {
    const int64_t car_number = random_.between(0, 19'999);
    Random car(static_cast<uint64_t>(car_number));
    const Model& model = car.pick_skewed(models);
    const int64_t booth = random_.skewed(1, 8);
    line << R"({"EntryTime":")" << IsoTime{event_time(index, one_second / 2, one_second)} << R"(","TollId":)" << booth;
    line << R"(,"LicensePlate":")" << static_cast<char>('A' + car_number / 1000);
    for (int i = 0; i < 2; ++i) line << static_cast<char>(car.between('A', 'Z'));
    line << '-' << Digits{car_number, 3} << R"(","State":")" << car.pick_skewed(states);
    line << R"(","CarModel":{"Make":")" << model.make << R"(","Model":")" << model.name;
    line << R"(","VehicleType":)" << model.type << R"(,"VehicleWeight":)" << Decimal{model.kilograms / 10, 2};
    line << R"(},"TollAmount":)" << Decimal{model.type * 300 + booth * 25, 2} << R"(,"Tag":)";
    if (car.chance(0.8)) {
      line << car.between(100'000'000, 999'999'999);
    } else {
      line << "null";
    }
    line << R"(,"AxleLoads":[)";
    const int64_t axles = model.type + 1;
    for (int64_t axle = 0; axle < axles; ++axle) {
      line << model.kilograms / axles + random_.between(0, 200) << (axle + 1 < axles ? ',' : ']');
    }
    line << '}';
  }

 private:
  struct Model {
    std::string_view make;
    std::string_view name;
    int64_t type;  // 1 is a car, 2 a lorry.
    int64_t kilograms;
  };

  static constexpr std::array models = {
      Model{"Toyota", "Corolla", 1, 1340}, Model{"Honda", "CR-V", 1, 1590},    Model{"Ford", "Explorer", 1, 1970},
      Model{"Toyota", "RAV4", 1, 1620},    Model{"Volvo", "VNL", 2, 8160},     Model{"Tesla", "Model 3", 1, 1760},
      Model{"Ford", "F-650", 2, 4850},     Model{"Škoda", "Octavia", 1, 1410}, Model{"Mack", "Anthem", 2, 7940},
  };
  static constexpr std::array states = {"NY"sv, "NJ"sv, "CT"sv, "PA"sv, "MA"sv, "VT"sv, "DE"sv};
};

// Parsed RFC 5424 messages. About one in ten is critical or worse: a severity of 2 or less.
class Syslog final : public Generator {
 public:
  using Generator::Generator;

  void write(int64_t index, Line& line) override {
    const Message& message = random_.chance(0.1) ? random_.pick(critical) : random_.pick_skewed(routine);
    const Time time = event_time(index, one_second / 20, one_second / 5);
    line << R"({"priority":)" << message.facility * 8 + message.severity << R"(,"severity":)" << message.severity;
    line << R"(,"facility":)" << message.facility << R"(,"version":1,"timestamp":")" << IsoTime{time};
    line << R"(","hostname":")" << random_.pick(roles) << Digits{random_.between(1, 12), 2} << ".example.com";
    line << R"(","appName":")" << message.program << R"(","procid":")" << random_.between(300, 32'000);
    line << R"(","body":")" << message.before << random_.between(1, 250) << message.after << R"("})";
  }

 private:
  // Its text has a number in the middle.
  struct Message {
    int64_t severity;
    int64_t facility;
    std::string_view program;
    std::string_view before;
    std::string_view after;
  };

  static constexpr std::array roles = {"web"sv, "db"sv, "cache"sv, "mail"sv};
  static constexpr std::array routine = {
      Message{6, 16, "nginx", "Served /api/orders in ", " ms"},
      Message{6, 4, "sshd", "Accepted a key from 192.0.2.", ""},
      Message{7, 9, "cron", "Job ", " finished"},
      Message{5, 3, "systemd", "Reloaded ", " units"},
      Message{4, 4, "sshd", "Wrong password from 198.51.100.", ""},
      Message{3, 2, "postfix", "Could not deliver ", " messages"},
  };
  static constexpr std::array critical = {
      Message{2, 3, "postgres", "The replica is ", " s behind"},
      Message{2, 0, "kernel", "Out of memory: ended ", " processes"},
      Message{1, 3, "smartd", "The disk has ", " unreadable sectors"},
      Message{0, 0, "kernel", "A processor has been stuck for ", " s"},
  };
};

}  // namespace

std::unique_ptr<Generator> make_calls(const SampleOptions& options) { return std::make_unique<Calls>(options); }
std::unique_ptr<Generator> make_tolls(const SampleOptions& options) { return std::make_unique<Tolls>(options); }
std::unique_ptr<Generator> make_syslog(const SampleOptions& options) { return std::make_unique<Syslog>(options); }

}  // namespace penstock::samples
