#include <array>

#include "samples/generator.h"

// The samples that are CSV tables.
namespace penstock::samples {
namespace {

using namespace std::string_view_literals;

// Trips in New York. Those paid by card have a number that begins with 9, as no bank's does.
class Taxi final : public Generator {
 public:
  using Generator::Generator;

  std::string_view header() const override {
    return "medallion,vendor_id,pickup_datetime,dropoff_datetime,passenger_count,trip_time_in_secs,trip_distance,"
           "pickup_longitude,pickup_latitude,dropoff_longitude,dropoff_latitude,payment_type,fare_amount,tip_amount,"
           "tolls_amount,total_amount,credit_card\n";
  }

  void write(int64_t index, Line& line) override {
    const int64_t cab = random_.between(0, 12'999);
    const int64_t hundredths_of_a_mile = random_.skewed(30, 1200);
    const int64_t seconds = 60 + hundredths_of_a_mile * random_.between(15, 35) / 10;
    const Time pickup = event_time(index, one_second, 0);
    line << cab % 10 << static_cast<char>('A' + cab / 1000) << Digits{cab / 10, 2};
    line << (cab % 2 == 0 ? ",CMT,"sv : ",VTS,"sv);
    write_time(pickup, line);
    write_time(pickup + seconds * one_second, line);
    line << random_.skewed(1, 4) << ',' << seconds << ',' << Decimal{hundredths_of_a_mile, 2} << ',';

    const int64_t longitude = random_.between(-74'005'000, -73'950'000);
    const int64_t latitude = random_.between(40'710'000, 40'800'000);
    const int64_t reach = hundredths_of_a_mile * 100;
    line << Decimal{longitude, 6} << ',' << Decimal{latitude, 6} << ',';
    line << Decimal{longitude + random_.between(0, reach), 6} << ',';
    line << Decimal{latitude + random_.between(-reach, reach), 6};

    const bool by_card = random_.chance(0.55);
    const int64_t fare = 300 + hundredths_of_a_mile / 20 * 70;
    const int64_t tip = by_card ? fare * random_.between(10, 25) / 100 : 0;
    const int64_t tolls = random_.chance(0.05) ? 694 : 0;
    line << (by_card ? ",CRD,"sv : ",CSH,"sv);
    for (const int64_t cents : {fare, tip, tolls, fare + tip + tolls}) line << Decimal{cents, 2} << ',';
    if (by_card) line << random_.between(9'000'000'000'000'000, 9'999'999'999'999'999);
  }

 private:
  // As `2026-01-01 08:30:00,`.
  static void write_time(Time time, Line& line) {
    std::array<char, formatted_time_size> text{};
    format_time(time, text.data());
    text[10] = ' ';
    line << std::string_view(text.data(), 19) << ',';
  }
};

// A shop's catalogue. Sizes have inch marks, so their cells are quoted.
class Products final : public Generator {
 public:
  using Generator::Generator;

  std::string_view header() const override { return "product_id,category,brand,model,price,processor,size,display\n"; }

  void write(int64_t index, Line& line) override {
    const Category& category = random_.pick(categories);
    line << 1001 + index << ',' << category.name << ',' << random_.pick(brands) << ',' << random_.pick(series);
    line << ' ' << random_.between(100, 990) << ',';
    line << Decimal{random_.skewed(category.lowest_price / 10, category.highest_price / 10) * 1000 - 1, 2} << ',';
    if (category.has_processor) line << random_.pick(processors);
    line << ",\"" << random_.between(category.smallest, category.largest) << R"(""",)" << random_.pick(displays);
  }

 private:
  struct Category {
    std::string_view name;
    int64_t lowest_price, highest_price;
    int64_t smallest, largest;
    bool has_processor;
  };

  static constexpr std::array categories = {
      Category{"laptop", 300, 3000, 13, 17, true},      Category{"tablet", 90, 1200, 8, 13, true},
      Category{"phone", 120, 1400, 5, 7, true},         Category{"monitor", 80, 1500, 22, 38, false},
      Category{"television", 200, 4000, 32, 85, false},
  };
  static constexpr std::array brands = {"Alder"sv, "Brightwater"sv, "Corvane"sv, "Düne"sv, "Eastfield"sv, "Fjell"sv};
  static constexpr std::array series = {"Air"sv, "Edge"sv, "Go"sv, "Studio"sv, "Vista"sv};
  static constexpr std::array processors = {"4-core 2.0 GHz"sv, "8-core 2.8 GHz"sv, "12-core 3.4 GHz"sv};
  static constexpr std::array displays = {"LCD"sv, "LED"sv, "OLED"sv};
};

}  // namespace

std::unique_ptr<Generator> make_taxi(const SampleOptions& options) { return std::make_unique<Taxi>(options); }
std::unique_ptr<Generator> make_products(const SampleOptions& options) { return std::make_unique<Products>(options); }

}  // namespace penstock::samples
