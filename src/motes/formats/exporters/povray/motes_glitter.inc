// Motes_Glitter(Take, System): tumbling flakes of coloured foil, with a star where one glints.

#include "motes_sprites.inc"

#macro Motes_Glitter(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  Motes_Marks(Motes_Star, 1, 1.2, true)
  Motes_Open(Motes_Take, Motes_System)
  #for (Index, 1, Motes_Count)
    Motes_Next()
    #if (Motes_Random * Motes_Count < Motes_Most_Sprites & Motes_Size * Motes_Opacity > 0)
      disc {
        0, z, 0.09 * Motes_Size * sqrt(Motes_Opacity)
        pigment { rgb Motes_Color }
        finish {
          ambient 0 diffuse 0.5 emission 0.3 * Motes_Gain
          specular 8 roughness 0.02 metallic reflection { 0.5 metallic }
        }
        rotate <7, 13, 29> * 360 * Motes_Random + <310, 470, 0> * Motes_Age
        translate Motes_Position
        hollow no_shadow
      }
    #end
  #end
#end
