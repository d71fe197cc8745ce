/** The ready-made names that a new thread gets: five for each slot. */
const NAMES = [
  "Atlas Aster Aurora Anchor Ashen",
  "Beacon Briar Boreal Birch Bison",
  "Cedar Comet Cipher Coral Cinder",
  "Delta Dawn Drift Dune Dagger",
  "Ember Echo Eagle Eden Elder",
  "Falcon Fjord Flint Forest Fable",
  "Grove Glade Glyph Garnet Gale",
  "Harbor Hawk Hazel Helix Haven",
  "Iris Ivory Iron Isle Idea",
  "Jade Juno Jolt Jewel Jasper",
  "Kite Karma Kernel Kodiak Kelp",
  "Lumen Laurel Lynx Lotus Lagoon",
  "Maple Meteor Meadow Marble Moss",
  "Nimbus Nova Nectar North Noble",
  "Orion Onyx Opal Orbit Olive",
  "Pine Pulse Praxis Pebble Prism",
  "Quartz Quill Quasar Quest Quiver",
  "River Raven Rune Reef Ridge",
  "Spruce Solar Signal Stone Sable",
  "Timber Talon Terra Torch Tide",
  "Umber Unity Ursa Uplink Ulmus",
  "Violet Vector Vista Vale Vortex",
  "Willow Warden Wave Winter Wisp",
  "Xenon Xylem Xavier Xylo Xerus",
  "Yarrow Yonder Yukon Yale Yogi",
  "Zenith Zephyr Zircon Zebra Zion",
];

export function namesOfSlot(slot: string | undefined): string[] | undefined {
  return NAMES.find((names) => names[0] === slot)?.split(" ");
}
